// SPDX-License-Identifier: MIT
// Draws the graph of frame times, and lets the user zoom it. html/graph.c describes its data.
/* global MARGIN, BAR_WIDTH_MIN, clamp, lengthOf, overlap, spanOf, inMs, inSeconds, tidy, all,
   records, box, append, appendCheck, Plot, Layers, Tracks */
/* exported Graph */
"use strict";

const KIND = {ordinary: 0, pause: 1, stutter: 2, firstCause: 3};
const REACH = 5; // pixels, of the pointer
const LOGARITHMIC_FROM = 25; // times the median
const CROWDED_FRAMES = 10; // in a pixel, as in panel/graph.c
const SPAN_MIN = 20;

/** @type {number[]} */
const NO_LAYERS = [];

/** @type {(from: number, to: number, number: number, kind: number, layers?: number[]) => Frame} */
const newFrame = (from, to, number, kind, layers = NO_LAYERS) => (
    {from, to, number, kind, layers, count: 1, least: to - from, mean: to - from, most: to - from});

/** @type {(text: string | undefined, layerText?: string) => Frame[]} */
function readFrames(text, layerText) {
    const layers = records(layerText);
    let to = 0, number = -1;
    return records(text).map(([length, pause = 0, skipped = 0, kind = KIND.ordinary], i) => {
        const from = to + pause;
        to = from + length;
        number += skipped + 1;
        return newFrame(from, to, number, kind, layers[i]);
    });
}

/** @type {(text: string | undefined, layerText: string | undefined, extent: Span) => Step[]} */
function readSteps(text, layerText, extent) {
    const layers = records(layerText);
    return records(text).map(([count, least, mean, most], i, steps) => {
        const length = lengthOf(extent) / steps.length, from = extent.from + i * length;
        return {from, to: from + length, count, least, mean, most, layers: layers[i] || NO_LAYERS};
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
    /**
     * @param {HTMLElement} figure
     * @param {boolean} isFirst only the page's first graph has the dips, and starts with tracks
     */
    constructor(figure, isFirst) {
        const [data] = all(figure, ".data");
        this.figure = figure;
        this.view = this.extent = spanOf(figure);
        this.median = Number(figure.dataset.median);
        this.frames = readFrames(data.dataset.frames, data.dataset.framesLayers);
        this.steps = readSteps(data.dataset.steps, data.dataset.stepsLayers, this.extent);
        this.stutters = this.frames.filter(frame => frame.kind >= KIND.stutter);
        this.marks = readNotices("mark");
        this.gaps = readNotices("gap");
        this.dips = isFirst ? readNotices("dip") : [];
        /** @type {Frame[]} */
        this.shown = [];
        /** @type {Frame | null} */
        this.chosen = null;
        /** @type {number | null} */
        this.dragged = null;

        const tools = append(figure, "div", {className: "tools"});
        data.before(tools);
        this.status = append(tools, "output");
        const draw = () => this.draw();
        this.scale = appendCheck(tools, "Logarithmic", this.frames.some(frame =>
            frame.kind !== KIND.pause && lengthOf(frame) > LOGARITHMIC_FROM * this.median), draw);
        this.plot = new Plot(figure, data, "Graph of frame times", draw);

        this.legend = append(figure, "ul", {className: "legend"});
        const below = append(figure, "div"), choices = append(figure, "details");
        choices.className = "choices";
        append(choices, "summary", {textContent: "Choose what to show"});
        this.layers = new Layers(all(figure, ".layers")[0], append(choices, "div"), draw);
        this.tracks = new Tracks(below, append(choices, "div"), isFirst, draw);
        tools.after(choices);
        data.before(this.legend, below, append(figure, "p", {
            className: "aside help",
            textContent: "Drag across it or turn the wheel to zoom, and with Shift to move. " +
                "Keys: + and − zoom, ← and → move, N and P go to a stutter, comma and full stop " +
                "go from frame to frame, 0 shows all."}));

        this.addControls(tools);
        this.followPointer(this.plot.svg);
        this.followPointer(below);
        this.draw();
    }

    drawLegend() {
        const {legend, layers} = this;
        const pauses = this.gaps.length || this.frames.some(frame => frame.kind === KIND.pause);
        legend.replaceChildren();
        legend.classList.toggle("stacked", layers.areStacked());
        if (!layers.areStacked())
            append(legend, "li", {className: "ordinary", textContent: "Frames"});
        layers.addKeys(legend);
        for (const [className, textContent] of [
            ["stutter", this.stutters.length ? "Stutters" : ""],
            ["dip", this.dips.length ? "Dips" : ""],
            ["mark", this.marks.length ? "Marks" : ""], ["gap", pauses ? "Pauses and gaps" : ""]])
            if (textContent)
                append(legend, "li", {className, textContent});
        if (layers.areStacked() && this.scale.checked)
            append(legend, "li", {className: "remark", textContent:
                "On this scale, only a bar's top is a time. Its parts show their shares."});
    }

    /** @param {Element} tools */
    addControls(tools) {
        const {frames, stutters} = this;
        /** @type {{label?: string, keys: string[], act: () => void}[]} */
        const controls = [
            {label: "Previous stutter", keys: ["p", "P"], act: () => this.chooseNext(stutters, -1)},
            {label: "Next stutter", keys: ["n", "N"], act: () => this.chooseNext(stutters, 1)},
            {label: "Zoom out", keys: ["-", "ArrowDown"], act: () => this.zoom(2)},
            {label: "Zoom in", keys: ["+", "=", "ArrowUp"], act: () => this.zoom(0.5)},
            {label: "Reset", keys: ["0", "Home", "Escape"], act: () => this.reset()},
            {keys: [","], act: () => this.chooseNext(frames, -1)},
            {keys: ["."], act: () => this.chooseNext(frames, 1)},
            {keys: ["ArrowLeft"], act: () => this.move(-0.2 * lengthOf(this.view))},
            {keys: ["ArrowRight"], act: () => this.move(0.2 * lengthOf(this.view))},
        ];
        for (const {label, act} of controls)
            if (label && (stutters.length || !label.endsWith("stutter")))
                append(tools, "button", {textContent: label, onclick: act});

        this.plot.svg.tabIndex = 0;
        this.plot.svg.addEventListener("keydown", event => {
            const control = controls.find(({keys}) => keys.includes(event.key));
            if (control && !event.ctrlKey && !event.altKey && !event.metaKey) {
                event.preventDefault();
                control.act();
            }
        });
    }

    /** @param {Element} element the graph, or what lies below it */
    followPointer(element) {
        const {plot} = this, area = /** @type {HTMLElement} */ (element);
        /** @type {(event: MouseEvent, start: number) => Span} */
        const selection = (event, start) => ({from: Math.min(start, plot.valueAt(event)),
                                              to: Math.max(start, plot.valueAt(event))});

        area.addEventListener("pointerdown", event => {
            this.dragged = event.button ? null : plot.valueAt(event);
            area.setPointerCapture(event.pointerId);
        });
        area.addEventListener("pointermove", event => {
            if (this.dragged === null)
                this.hover(event);
            else if (event.shiftKey)
                this.move(this.dragged - plot.valueAt(event));
            else
                this.point(selection(event, this.dragged));
        });
        area.addEventListener("pointerup", event => {
            const span = this.dragged === null ? null : selection(event, this.dragged);
            this.dragged = null;
            if (span && !event.shiftKey && lengthOf(span) > this.reach())
                this.show(span);
            else
                this.hover(event);
        });
        area.addEventListener("pointercancel", () => {
            this.dragged = null;
        });
        area.addEventListener("pointerleave", () => this.tell(null));
        area.addEventListener("dblclick", () => this.reset());
        area.addEventListener("wheel", event => this.turn(event), {passive: false});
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

    /** @param {Span | null} span to shade in the graph and its tracks */
    point(span) {
        this.plot.point(span ? this.plot.column(span, 2) : "");
        this.tracks.point(span);
    }

    /**
     * Shades a span, and makes the tracks say what was read in it.
     * @param {Span | null} span
     */
    tell(span) {
        this.point(span);
        this.tracks.tell(span ? (span.from + span.to) / 2 : NaN);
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
            lines.push(...describe(longest), ...this.layers.describe(longest));
            span = longest;
        } else if (step) {
            lines.push(`${step.count} frames of ${inMs(step.mean)} on average`,
                       `From ${inMs(step.least)} to ${inMs(step.most)}`,
                       `At ${inSeconds(step.from)}`, ...this.layers.describe(step));
            span = step;
        }
        lines.push(...this.marks.filter(mark => overlap(mark, near)).slice(0, 3)
            .map(mark => `Mark: ${mark.text}`));
        lines.push(...this.gaps.filter(gap => overlap(gap, near)).slice(0, 1)
            .map(gap => `A gap of ${inSeconds(lengthOf(gap))}: ${gap.text}`));
        lines.push(...this.dips.filter(dip => overlap(dip, near)).slice(0, 1)
            .map(dip => `A dip of ${inSeconds(lengthOf(dip))}: ${dip.text}`));
        this.tell(span);
        plot.tip.show(event.currentTarget === plot.svg ? lines : [], event.clientX, event.clientY);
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

    /**
     * Chooses the next of these frames, from the chosen one or else from the edge of the view.
     * @param {Frame[]} frames
     * @param {number} direction 1 or -1
     */
    chooseNext(frames, direction) {
        const {chosen, view} = this;
        const edge = direction > 0 ? view.from : view.to + 1;
        const start = chosen && overlap(chosen, view) ? chosen.to : edge;
        const beyond = frames.filter(frame => (frame.to - start) * direction > 0);
        if (beyond.length)
            this.choose(beyond[direction > 0 ? 0 : beyond.length - 1]);
    }

    /** @param {Frame} frame */
    choose(frame) {
        const room = Math.max(4 * lengthOf(frame), 30 * this.median);
        this.chosen = frame;
        this.show({from: frame.from - room, to: frame.to + room});

        const {left, top} = this.plot.svg.getBoundingClientRect();
        this.tracks.tell((frame.from + frame.to) / 2);
        this.plot.tip.show([...describe(frame), ...this.layers.describe(frame)],
                           left + this.plot.x(frame.to), top + MARGIN.top);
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
     * Merges steps or frames into one step for each pixel that has any.
     * @param {Step[]} steps
     * @returns {Step[]}
     */
    toPixels(steps) {
        const {plot, view} = this, length = lengthOf(view) / plot.width;
        /** @type {Step[][]} */
        const pixels = Array.from({length: plot.width}, () => []);
        for (const step of steps)
            for (let x = Math.floor(plot.x(step.from)), end = plot.x(step.to); x <= end; x++)
                pixels[Math.min(x - MARGIN.left, plot.width - 1)].push(step);

        return pixels.flatMap((within, i) => {
            const from = view.from + i * length, layers = this.layers.merge(within);
            const pixel = {from, to: from + length, count: 0, least: Infinity, mean: 0, most: 0};
            for (const {count, least, mean, most} of within) {
                pixel.count += count;
                pixel.mean += count * mean;
                pixel.least = Math.min(pixel.least, least);
                pixel.most = Math.max(pixel.most, most);
            }
            return pixel.count ? [{...pixel, mean: pixel.mean / pixel.count, layers}] : [];
        });
    }

    /**
     * Keeps the longest stutter of each pixel.
     * @param {Frame[]} stutters
     */
    thin(stutters) {
        /** @type {Map<number, Frame>} */
        const longest = new Map();
        for (const frame of stutters) {
            const pixel = Math.round(this.plot.x(frame.to)), other = longest.get(pixel);
            if (!other || lengthOf(frame) > lengthOf(other))
                longest.set(pixel, frame);
        }
        return Array.from(longest.values());
    }

    /**
     * Draws each pixel's range of frame times, and the area below their mean.
     * @param {Step[]} pixels
     * @param {string} shade the class of the ranges
     */
    drawBand(pixels, shade) {
        const {plot} = this;
        if (this.layers.areStacked()) {
            this.layers.drawStacks(plot, pixels, 1, shade);
            return;
        }
        plot.path("ordinary faint", pixels.map(pixel => plot.column(pixel, 1, pixel.mean)));
        plot.path(`ordinary ${shade}`, pixels.map(({from, least, most}) =>
            box(plot.x(from), plot.y(most) - 0.75, 1, plot.y(least) - plot.y(most) + 1.5)));
    }

    /** @param {Frame[]} frames */
    drawBars(frames) {
        const {plot} = this;
        if (this.layers.areStacked())
            this.layers.drawStacks(plot, frames, 1);
        else
            plot.path("ordinary half", frames.map(frame => plot.column(frame, 1, frame.most)));
    }

    /**
     * Stutters are red. If they are stacked, each has a red dot above it instead.
     * @param {Frame[]} stutters
     */
    drawStutters(stutters) {
        const {plot} = this;
        if (!this.layers.areStacked()) {
            plot.path("stutter", stutters.map(frame => plot.column(frame, 2, frame.most)));
            return;
        }
        this.layers.drawStacks(plot, stutters, 2);
        plot.path("stutter", stutters.map(frame => {
            const x = (plot.x(frame.from) + plot.x(frame.to)) / 2, y = plot.y(frame.most) - 2;
            return `M${x.toFixed(1)} ${y.toFixed(1)}a3 3 0 0 0 0-6a3 3 0 0 0 0 6z`;
        }));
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
        const counted = steps.concat(ordinary, stutters);
        const times = {from: median, to: this.layers.highest(counted)};
        for (const step of counted) {
            times.from = Math.min(times.from, step.least);
            times.to = Math.max(times.to, step.most);
        }
        times.to = times.to || median;
        times.from = Math.max(times.from, median / 10);

        plot.logarithmic = this.scale.checked;
        plot.begin(view, time => `${tidy(time / 1e6)} s`, times);
        this.status.value = `${inSeconds(view.from)} to ${inSeconds(view.to)}`;
        plot.path("dip faint", this.dips.filter(dip => overlap(dip, view))
            .map(span => plot.column(span, 2)));
        plot.path("gap faint", [...this.gaps.filter(gap => overlap(gap, view)),
                                ...shown.filter(frame => frame.kind === KIND.pause)]
            .map(span => plot.column(span, 2)));

        const areBars = Math.max(ordinary.length, steps.length) * BAR_WIDTH_MIN < plot.width;
        const pixels = this.toPixels(this.steps.length || areBars ? steps : ordinary);
        const spikes = this.thin(stutters);
        if (areBars) {
            this.drawBand(pixels, "faint");
            this.drawBars(ordinary);
            this.drawStutters(spikes);
        } else if (this.layers.areStacked()) {
            // Crowded pixels are drawn again on top, so that many stutters cannot hide them.
            this.drawBand(pixels, "");
            this.drawStutters(spikes);
            this.drawBand(pixels.filter(pixel => pixel.count >= CROWDED_FRAMES)
                .map(pixel => ({...pixel, most: pixel.mean})), "");
        } else {
            this.drawStutters(spikes);
            this.drawBand(pixels, "");
        }

        const levels = areBars && !this.steps.length ? ordinary : pixels;
        this.layers.drawOverlays(plot, levels.concat(spikes));
        this.tracks.draw(view);
        this.drawLegend();
        this.drawMarks();
        if (chosen && overlap(chosen, view))
            plot.path("chosen", [plot.column(chosen, 4, lengthOf(chosen))]);
    }
}
