// SPDX-License-Identifier: MIT
// Draws the graph of frame times, and lets the user zoom it. html/graph.c describes its data.
/* global MARGIN, BAR_WIDTH_MIN, clamp, lengthOf, overlap, spanOf, inMs, inSeconds, tidy, all,
   records, box, append, Plot */
/* exported Graph */
"use strict";

const KIND = {ordinary: 0, pause: 1, stutter: 2, firstCause: 3};
const REACH = 5; // pixels, of the pointer
const LOGARITHMIC_FROM = 25; // times the median
const SPAN_MIN = 20;

/** @type {(from: number, to: number, number: number, kind: number) => Frame} */
const newFrame = (from, to, number, kind) => (
    {from, to, number, kind, count: 1, least: to - from, mean: to - from, most: to - from});

/** @type {(text: string | undefined) => Frame[]} */
function readFrames(text) {
    let to = 0, number = -1;
    return records(text).map(([length, pause = 0, skipped = 0, kind = KIND.ordinary]) => {
        const from = to + pause;
        to = from + length;
        number += skipped + 1;
        return newFrame(from, to, number, kind);
    });
}

/** @type {(text: string | undefined, extent: Span) => Step[]} */
function readSteps(text, extent) {
    return records(text).map(([count, least, mean, most], i, steps) => {
        const length = lengthOf(extent) / steps.length, from = extent.from + i * length;
        return {from, to: from + length, count, least, mean, most};
    }).filter(step => step.count);
}

/** @type {(kind: string) => Notice[]} */
const readNotices = kind => all(document, `#notices .${kind}`).map(
    item => ({...spanOf(item), text: item.textContent || ""}));

/** @type {(frame: Frame) => string[]} */
function describe(frame) {
    const cause = document.querySelector(`#cause${frame.kind - KIND.firstCause} h3`);
    const lines = [`Frame ${frame.number}: ${inMs(lengthOf(frame))}`,
                   `At ${inSeconds(frame.from)}`];
    if (frame.kind === KIND.pause)
        lines.push("A pause, which is left out of the figures");
    else if (frame.kind)
        lines.push(cause ? `Stutter: ${cause.textContent}` : "Stutter");
    return lines;
}

/** A Graph shows the frame times of one surface over time. */
class Graph {
    /** @param {HTMLElement} figure */
    constructor(figure) {
        const [data] = all(figure, ".data");
        this.figure = figure;
        this.view = this.extent = spanOf(figure);
        this.median = Number(figure.dataset.median);
        this.frames = readFrames(data.dataset.frames);
        this.steps = readSteps(data.dataset.steps, this.extent);
        this.stutters = this.frames.filter(frame => frame.kind >= KIND.stutter);
        this.marks = readNotices("mark");
        this.gaps = readNotices("gap");
        /** @type {Frame[]} */
        this.shown = [];
        /** @type {Frame | null} */
        this.chosen = null;
        /** @type {number | null} */
        this.dragged = null;

        const tools = append(figure, "div", {className: "tools"});
        data.before(tools);
        this.status = append(tools, "output");
        this.scale = append(append(tools, "label"), "input", {type: "checkbox"});
        this.scale.after("Logarithmic");
        this.scale.checked = this.frames.some(
            frame => frame.kind !== KIND.pause && lengthOf(frame) > LOGARITHMIC_FROM * this.median);
        this.plot = new Plot(figure, data, "Graph of frame times", () => this.draw());
        this.addLegend(data);
        this.addControls(tools);
        this.followPointer();
        this.draw();
    }

    /** @param {Element} before */
    addLegend(before) {
        const legend = append(this.figure, "ul", {className: "legend"});
        const pauses = this.gaps.length || this.frames.some(frame => frame.kind === KIND.pause);
        for (const [className, textContent] of [
            ["ordinary", "Frames"], ["stutter", this.stutters.length ? "Stutters" : ""],
            ["mark", this.marks.length ? "Marks" : ""], ["gap", pauses ? "Pauses and gaps" : ""]])
            if (textContent)
                append(legend, "li", {className, textContent});
        before.before(legend, append(this.figure, "p", {
            className: "aside help",
            textContent: "Drag across it or turn the wheel to zoom, and with Shift to move. " +
                "Keys: + and − zoom, ← and → move, N and P go to a stutter, 0 shows all."}));
    }

    /** @param {Element} tools */
    addControls(tools) {
        /** @type {{label?: string, keys: string[], act: () => void}[]} */
        const controls = [
            {label: "Previous stutter", keys: ["p", "P"], act: () => this.chooseStutter(-1)},
            {label: "Next stutter", keys: ["n", "N"], act: () => this.chooseStutter(1)},
            {label: "Zoom out", keys: ["-", "ArrowDown"], act: () => this.zoom(2)},
            {label: "Zoom in", keys: ["+", "=", "ArrowUp"], act: () => this.zoom(0.5)},
            {label: "Reset", keys: ["0", "Home", "Escape"], act: () => this.reset()},
            {keys: ["ArrowLeft"], act: () => this.move(-0.2 * lengthOf(this.view))},
            {keys: ["ArrowRight"], act: () => this.move(0.2 * lengthOf(this.view))},
        ];
        for (const {label, act} of controls)
            if (label && (this.stutters.length || !label.endsWith("stutter")))
                append(tools, "button", {textContent: label, onclick: act});
        this.scale.addEventListener("change", () => this.draw());

        this.plot.svg.tabIndex = 0;
        this.plot.svg.addEventListener("keydown", event => {
            const control = controls.find(({keys}) => keys.includes(event.key));
            if (control && !event.ctrlKey && !event.altKey && !event.metaKey) {
                event.preventDefault();
                control.act();
            }
        });
    }

    followPointer() {
        const {plot} = this, {svg} = plot;
        /** @type {(event: MouseEvent, start: number) => Span} */
        const selection = (event, start) => ({from: Math.min(start, plot.valueAt(event)),
                                              to: Math.max(start, plot.valueAt(event))});

        svg.addEventListener("pointerdown", event => {
            this.dragged = event.button ? null : plot.valueAt(event);
            svg.setPointerCapture(event.pointerId);
        });
        svg.addEventListener("pointermove", event => {
            if (this.dragged === null)
                this.hover(event);
            else if (event.shiftKey)
                this.move(this.dragged - plot.valueAt(event));
            else
                plot.point(plot.column(selection(event, this.dragged), 1));
        });
        svg.addEventListener("pointerup", event => {
            const span = this.dragged === null ? null : selection(event, this.dragged);
            this.dragged = null;
            if (span && !event.shiftKey && lengthOf(span) > this.reach())
                this.show(span);
            else
                this.hover(event);
        });
        svg.addEventListener("pointercancel", () => {
            this.dragged = null;
        });
        svg.addEventListener("dblclick", () => this.reset());
        svg.addEventListener("wheel", event => this.turn(event), {passive: false});
    }

    /**
     * The wheel scrolls the page if that is scrolling already, or the graph is fully zoomed out.
     * @param {WheelEvent} event
     */
    turn(event) {
        const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
        const turn = (sideways && event.deltaX || event.deltaY) * (event.deltaMode ? 40 : 1);
        if (!event.cancelable || (turn > 0 && lengthOf(this.view) >= lengthOf(this.extent)))
            return;
        event.preventDefault();
        if (sideways)
            this.move(turn / this.plot.width * lengthOf(this.view));
        else
            this.zoom(2 ** (turn / 200), this.plot.valueAt(event));
    }

    /** Returns the time that the pointer covers. */
    reach() {
        return REACH * lengthOf(this.view) / this.plot.width;
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const {plot} = this, time = plot.valueAt(event), here = {from: time, to: time};
        const reach = this.reach(), near = {from: time - reach, to: time + reach};
        const frames = this.shown.filter(
            frame => overlap(frame, lengthOf(frame) < 2 * reach ? near : here));
        const step = this.steps.find(each => overlap(each, here));
        const lines = [];
        let span = here;

        if (frames.length) {
            const longest = frames.reduce((a, b) => lengthOf(b) > lengthOf(a) ? b : a);
            lines.push(...describe(longest));
            span = longest;
        } else if (step) {
            lines.push(`${step.count} frames of ${inMs(step.mean)} on average`,
                       `From ${inMs(step.least)} to ${inMs(step.most)}`,
                       `At ${inSeconds(step.from)}`);
            span = step;
        }
        lines.push(...this.marks.filter(mark => overlap(mark, near)).slice(0, 3)
            .map(mark => `Mark: ${mark.text}`));
        lines.push(...this.gaps.filter(gap => overlap(gap, near)).slice(0, 1)
            .map(gap => `A gap of ${inSeconds(lengthOf(gap))}: ${gap.text}`));
        plot.point(plot.column(span, 2));
        plot.tip.show(lines, event.clientX, event.clientY);
    }

    /** @param {Span} span */
    show(span) {
        const length = Math.min(Math.max(lengthOf(span), SPAN_MIN), lengthOf(this.extent));
        const from = clamp(span.from, this.extent.from, this.extent.to - length);
        this.view = {from, to: from + length};
        this.draw();
    }

    reset() {
        this.chosen = null;
        this.show(this.extent);
    }

    /** @param {number} time */
    move(time) {
        this.show({from: this.view.from + time, to: this.view.to + time});
    }

    /** @param {number} factor */
    zoom(factor, around = (this.view.from + this.view.to) / 2) {
        const by = Math.max(factor, SPAN_MIN / lengthOf(this.view));
        this.show({from: around - (around - this.view.from) * by,
                   to: around + (this.view.to - around) * by});
    }

    /** @param {number} direction 1 or -1 */
    chooseStutter(direction) {
        const {chosen, view} = this;
        const edge = direction > 0 ? view.from : view.to + 1;
        const start = chosen && overlap(chosen, view) ? chosen.to : edge;
        const beyond = this.stutters.filter(frame => (frame.to - start) * direction > 0);
        if (beyond.length)
            this.choose(beyond[direction > 0 ? 0 : beyond.length - 1]);
    }

    /** @param {Frame} frame */
    choose(frame) {
        const room = Math.max(4 * lengthOf(frame), 30 * this.median);
        this.chosen = frame;
        this.show({from: frame.from - room, to: frame.to + room});

        const {left, top} = this.plot.svg.getBoundingClientRect();
        this.plot.tip.show(describe(frame), left + this.plot.x(frame.to), top + MARGIN.top);
    }

    /** @param {HTMLElement} link */
    follow(link) {
        const number = Number(link.dataset.number), {from, to} = spanOf(link);
        this.figure.scrollIntoView();
        this.plot.svg.focus({preventScroll: true});
        this.choose(this.frames.find(frame => frame.number === number) ||
                    newFrame(from, to, number, KIND.stutter));
    }

    /**
     * Draws each pixel's range of frame times, and the area below their mean.
     * @param {Step[]} steps
     * @param {string} shade the class of the ranges
     */
    drawBand(steps, shade) {
        const {plot} = this, floor = MARGIN.top + plot.height;
        const pixels = Array.from({length: plot.width + 1},
                                  () => ({count: 0, sum: 0, least: Infinity, most: 0}));
        for (const step of steps)
            for (let x = Math.floor(plot.x(step.from)), end = plot.x(step.to); x <= end; x++) {
                const pixel = pixels[x - MARGIN.left];
                pixel.count += step.count;
                pixel.sum += step.count * step.mean;
                pixel.least = Math.min(pixel.least, step.least);
                pixel.most = Math.max(pixel.most, step.most);
            }

        const area = [], band = [];
        for (const [i, {count, sum, least, most}] of pixels.entries())
            if (count) {
                const mean = plot.y(sum / count), top = plot.y(most);
                area.push(box(MARGIN.left + i, mean, 1, floor - mean));
                band.push(box(MARGIN.left + i, top - 0.75, 1, plot.y(least) - top + 1.5));
            }
        plot.path("ordinary faint", area);
        plot.path(`ordinary ${shade}`, band);
    }

    /** @param {Frame[]} stutters */
    drawStutters(stutters) {
        const {plot} = this;
        /** @type {Map<number, Frame>} */
        const longest = new Map();
        for (const frame of stutters) {
            const pixel = Math.round(plot.x(frame.to)), other = longest.get(pixel);
            if (!other || lengthOf(frame) > lengthOf(other))
                longest.set(pixel, frame);
        }
        plot.path("stutter", Array.from(longest.values(),
                                        frame => plot.column(frame, 2, lengthOf(frame))));
    }

    drawMarks() {
        const {plot} = this, marks = this.marks.filter(mark => overlap(mark, this.view));
        plot.path("mark", marks.map(
            mark => box(plot.x(mark.from), 4, 1, MARGIN.top + plot.height - 4)));
        marks.forEach((mark, i) => {
            const x = plot.x(mark.from) + 4, next = marks[i + 1] || {from: this.view.to};
            const letters = Array.from(mark.text), room = Math.floor((plot.x(next.from) - x) / 7);
            const cut = `${letters.slice(0, room - 1).join("")}…`;
            if (room >= Math.min(4, letters.length))
                plot.add("text", {class: "mark", x, y: 12}, letters[room] ? cut : mark.text);
        });
    }

    draw() {
        const {plot, view, chosen, median} = this;
        const shown = this.shown = this.frames.filter(frame => overlap(frame, view));
        const steps = this.steps.filter(step => overlap(step, view));
        const ordinary = shown.filter(frame => frame.kind === KIND.ordinary);
        const stutters = shown.filter(frame => frame.kind >= KIND.stutter);
        const times = {from: median, to: 0};
        for (const step of steps.concat(ordinary, stutters)) {
            times.from = Math.min(times.from, step.least);
            times.to = Math.max(times.to, step.most);
        }
        times.to = times.to || median;
        times.from = Math.max(times.from, median / 10);

        plot.logarithmic = this.scale.checked;
        plot.begin(view, time => `${tidy(time / 1e6)} s`, times);
        this.status.value = `${inSeconds(view.from)} to ${inSeconds(view.to)}`;
        plot.path("gap faint", [...this.gaps.filter(gap => overlap(gap, view)),
                                ...shown.filter(frame => frame.kind === KIND.pause)]
            .map(span => plot.column(span, 2)));

        if (Math.max(ordinary.length, steps.length) * BAR_WIDTH_MIN < plot.width) {
            this.drawBand(steps, "faint");
            plot.path("ordinary half",
                      ordinary.map(frame => plot.column(frame, 1, lengthOf(frame))));
            this.drawStutters(stutters);
        } else {
            this.drawStutters(stutters);
            this.drawBand(this.steps.length ? steps : ordinary, "");
        }
        this.drawMarks();
        if (chosen && overlap(chosen, view))
            plot.path("chosen", [plot.column(chosen, 4, lengthOf(chosen))]);
    }
}
