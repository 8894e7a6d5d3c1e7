// SPDX-License-Identifier: MIT
// Draws the layers of a graph. report/layers.h explains them, and html/graph.c their data.
/* global MARGIN, inMs, all, box, appendCheck, appendKey */
/* exported Layers */
"use strict";

// One choice turns on all parts. It goes by the number of the first.
const PARTS = "0";

/** Layers knows which of a graph's layers the user has chosen. */
class Layers {
    /**
     * @param {HTMLElement} list the page's list of the layers and of the choices among them
     * @param {HTMLElement} choices where the check boxes go
     * @param {() => void} draw
     */
    constructor(list, choices, draw) {
        /** @type {Map<string | undefined, HTMLInputElement>} */
        const checks = new Map();
        for (const item of all(list, "b, p"))
            if (item.dataset.layer)
                checks.set(item.dataset.layer, appendCheck(
                    choices, item.textContent || "",
                    item.dataset.layer === PARTS && "stacked" in list.dataset, draw));
            else
                choices.append(item);

        this.undivided = all(list, "i")[0];
        this.items = all(list, "span").map((pen, index) => {
            const {style, layer} = pen.dataset;
            return {pen, index, style, check: checks.get(style === "part" ? PARTS : layer)};
        });
    }

    /** @param {string} wanted a style */
    shown(wanted) {
        return this.items.filter(
            ({style, check}) => style === wanted && (check ? check.checked : style === "marker"));
    }

    areStacked() {
        return this.shown("part").length > 0;
    }

    /** @param {Element} legend */
    addKeys(legend) {
        for (const style of ["part", "line", "marker"]) {
            for (const {pen} of this.shown(style))
                appendKey(legend, style, pen);
            if (style === "part" && this.areStacked())
                appendKey(legend, style, this.undivided);
        }
    }

    /**
     * Returns a line of text for each layer that the frame or step has, whether shown or not.
     * @param {Step} step
     */
    describe({layers, count}) {
        return this.items.filter(({index}) => layers[index] >= 0).map(({pen, index, style}) =>
            style !== "marker" ? `${pen.textContent}: ${inMs(layers[index])}` :
                `${pen.textContent}${count > 1 ? `: ${layers[index]}` : ""}`);
    }

    /**
     * Returns the layers of several steps together, as layer_value() would for all their frames.
     * @param {Step[]} steps
     */
    merge(steps) {
        return this.items.map(({index, style}) => {
            let sum = 0, known = 0, frames = 0;
            for (const {layers, count} of steps) {
                frames += count;
                if (layers[index] >= 0) {
                    known += count;
                    sum += layers[index] * (style === "marker" ? 1 : count);
                }
            }
            const divisor = style === "marker" ? 1 : style === "part" ? frames : known;
            return known ? sum / divisor : NaN;
        });
    }

    /**
     * Returns the highest of the lines that are shown, or 0.
     * @param {Step[]} steps
     */
    highest(steps) {
        return Math.max(0, ...this.shown("line").map(
            ({index}) => steps.reduce((most, {layers}) => Math.max(most, layers[index] || 0), 0)));
    }

    /**
     * The parts divide each bar by their shares, so that they also suit a logarithmic scale.
     * @param {Plot} plot
     * @param {Step[]} steps
     * @param {number} least the minimum width of a bar
     */
    drawStacks(plot, steps, least, shade = "") {
        const floor = MARGIN.top + plot.height, filled = steps.map(() => 0);
        plot.path(`part ${shade}`, steps.map(step => plot.column(step, least, step.most)),
                  this.undivided);
        for (const {pen, index} of this.shown("part"))
            plot.path(`part ${shade}`, steps.flatMap((step, i) => {
                const share = Math.min(step.layers[index] / step.mean, 1 - filled[i]);
                if (!(share > 0))
                    return [];
                const {left, width} = plot.place(step, least), height = floor - plot.y(step.mean);
                filled[i] += share;
                return [box(left, floor - filled[i] * height, width, share * height)];
            }), pen);
    }

    /**
     * Draws the lines, and the markers below the time axis.
     * @param {Plot} plot
     * @param {Step[]} steps
     */
    drawOverlays(plot, steps) {
        steps.sort((a, b) => a.to - b.to);
        for (const {pen, index} of this.shown("line")) {
            const levels = steps.map(({from, to, layers}) => ({from, to, mean: layers[index]}))
                .filter(({mean}) => mean >= 0);
            plot.line("halo", levels, pen);
            plot.line("line", levels, pen);
        }
        for (const {pen, index} of this.shown("marker"))
            plot.path("marker", steps.filter(({layers}) => layers[index] > 0).map(step => {
                const x = (plot.x(step.from) + plot.x(step.to)) / 2;
                return `M${x.toFixed(1)} ${MARGIN.top + plot.height + 1}l4 7h-8z`;
            }), pen);
    }
}
