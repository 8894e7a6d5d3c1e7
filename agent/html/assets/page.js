// SPDX-License-Identifier: MIT
// Draws the page's charts from the numbers in its attributes, and zooms them. Words come from the
// page's elements and go back as text, never as markup.
"use strict";

/**
 * Times are microseconds from the capture's start.
 * @typedef {{from: number, to: number}} Span
 * @typedef {Span & {count: number, least: number, mean: number, most: number}} Step
 * @typedef {Step & {number: number, kind: number}} Frame
 * @typedef {Span & {text: string}} Notice
 */

const KIND = {ordinary: 0, pause: 1, stutter: 2, firstCause: 3};
const MARGIN = {left: 58, right: 10, top: 18, bottom: 22};
const REACH = 5; // pixels, of the pointer
const BAR_WIDTH_MIN = 4;
const LOGARITHMIC_FROM = 25; // times the median
const SPAN_MIN = 20;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @type {(span: Span) => number} */
const lengthOf = span => span.to - span.from;

/** @type {(a: Span, b: Span) => boolean} */
const overlap = (a, b) => a.to >= b.from && a.from <= b.to;

/** @type {(element: HTMLElement) => Span} */
const spanOf = element => ({from: Number(element.dataset.from), to: Number(element.dataset.to)});

/** @type {(time: number) => string} */
const inMs = time => `${(time / 1000).toFixed(time < 1000 ? 3 : 2)} ms`;

/** @type {(time: number) => string} */
const inSeconds = time => `${(time / 1e6).toFixed(3)} s`;

/** @type {(value: number) => number} */
const tidy = value => Number(value.toPrecision(12));

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @type {(text: string | undefined) => number[][]} */
const records = text => (text || "").split(" ").filter(Boolean).map(
    record => record.split(",").map(Number));

/** @type {(left: number, top: number, width: number, height: number) => string} */
const box = (left, top, width, height) =>
    `M${left.toFixed(1)} ${top.toFixed(1)}h${width.toFixed(1)}v${height.toFixed(1)}` +
    `h${(-width).toFixed(1)}z`;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function append(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * The least of 1, 2, 5, 10 and so on that is at least this.
 * @type {(value: number) => number}
 */
function roundUp(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return power * ([1, 2, 5].find(factor => factor * power >= value) || 10);
}

/** @type {(span: Span, most: number) => number[]} */
function roundValues(span, most) {
    const step = roundUp(lengthOf(span) / most), first = Math.ceil(span.from / step);
    return Array.from({length: Math.floor(span.to / step) - first + 1},
                      (_, i) => (first + i) * step);
}

/** A few lines beside the pointer. */
class Tip {
    /** @param {HTMLElement} figure */
    constructor(figure) {
        this.figure = figure;
        this.element = append(figure, "div", {className: "tip", hidden: true});
        this.element.setAttribute("role", "status");
    }

    /**
     * @param {string[]} lines
     * @param {number} x in the viewport
     * @param {number} y
     */
    show(lines, x, y) {
        const {element} = this, outer = this.figure.getBoundingClientRect();
        element.hidden = !lines.length;
        element.textContent = lines.join("\n");

        const right = x - outer.left + 14, width = element.offsetWidth;
        const left = right + width < outer.width ? right : Math.max(0, right - 28 - width);
        element.style.left = `${left}px`;
        element.style.top = `${y - outer.top + 14}px`;
    }

    hide() {
        this.element.hidden = true;
    }
}

/** A picture with frame times up its side. */
class Plot {
    /**
     * @param {HTMLElement} figure
     * @param {Element} before
     * @param {string} label
     * @param {() => void} draw
     */
    constructor(figure, before, label, draw) {
        before.insertAdjacentHTML("beforebegin", "<svg role='img'></svg>");
        this.svg = /** @type {SVGSVGElement} */ (before.previousElementSibling);
        this.svg.setAttribute("aria-label", label);
        this.tip = new Tip(figure);
        this.view = {from: 0, to: 1};
        this.range = {from: 0, to: 1};
        this.logarithmic = false;
        this.width = this.height = 1;
        /** @type {Element | null} */
        this.pointer = null;
        this.svg.addEventListener("pointerleave", () => this.point(""));
        addEventListener("resize", draw);
    }

    /**
     * @param {string} tag
     * @param {Record<string, string | number>} attributes
     * @returns {Element}
     */
    add(tag, attributes, text = "") {
        const element = document.createElementNS(this.svg.namespaceURI, tag);
        for (const [name, value] of Object.entries(attributes))
            element.setAttribute(name, `${value}`);
        element.textContent = text;
        return this.svg.appendChild(element);
    }

    /**
     * @param {string} name its class
     * @param {string[]} pieces
     */
    path(name, pieces) {
        if (pieces.length)
            this.add("path", {class: name, d: pieces.join("")});
    }

    /**
     * Shades what the pointer is at, or nothing.
     * @param {string} shape
     */
    point(shape) {
        if (this.pointer)
            this.pointer.remove();
        this.pointer = shape ? this.add("path", {class: "pointer", d: shape}) : null;
        if (!shape)
            this.tip.hide();
    }

    /** @param {number} value */
    x(value) {
        const part = (value - this.view.from) / lengthOf(this.view);
        return MARGIN.left + this.width * clamp(part, 0, 1);
    }

    /** @param {number} time */
    y(time) {
        const {from, to} = this.range;
        const part = this.logarithmic ? Math.log(time / from) / Math.log(to / from) : time / to;
        return MARGIN.top + this.height * (1 - clamp(part, 0, 1));
    }

    /** @param {MouseEvent} event */
    valueAt(event) {
        const x = event.clientX - this.svg.getBoundingClientRect().left - MARGIN.left;
        return this.view.from + lengthOf(this.view) * clamp(x / this.width, 0, 1);
    }

    /**
     * The shape of a span, from the axis up to a time or to the top.
     * @param {Span} span
     * @param {number} least its width
     */
    column(span, least, time = Infinity) {
        const left = this.x(span.from), width = this.x(span.to) - left, top = this.y(time);
        return box(left - Math.max(least - width, 0) / 2, top,
                   width > 2 * BAR_WIDTH_MIN ? width - 1 : Math.max(width, least),
                   MARGIN.top + this.height - top);
    }

    /**
     * @param {Span} times that must fit
     * @returns {number[]} those to draw a line at
     */
    fit(times) {
        const most = Math.max(times.to, 1);
        if (!this.logarithmic) {
            const step = roundUp(most / 6);
            this.range = {from: 0, to: step * Math.ceil(most * 1.02 / step)};
            return roundValues(this.range, 8);
        }

        const from = 10 ** Math.floor(Math.log10(clamp(times.from * 0.9, 0.1, most / 2)));
        this.range = {from, to: roundUp(most)};
        const decades = Math.log10(this.range.to / from);
        return Array.from({length: Math.floor(decades) + 1}, (_, i) => from * 10 ** i)
            .flatMap(time => decades < 3.5 ? [time, 2 * time, 5 * time] : [time])
            .filter(time => time <= this.range.to);
    }

    /**
     * Wipes it, and draws the axes.
     * @param {Span} view along the bottom
     * @param {(value: number) => string} label of those
     * @param {Span} times
     */
    begin(view, label, times) {
        const {width, height} = this.svg.getBoundingClientRect();
        this.view = view;
        this.width = Math.max(1, Math.floor(width) - MARGIN.left - MARGIN.right);
        this.height = height - MARGIN.top - MARGIN.bottom;
        this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
        this.svg.replaceChildren();
        this.tip.hide();

        const lines = this.fit(times), ticks = roundValues(view, Math.max(this.width / 80, 2));
        this.path("grid", [
            ...lines.map(time => box(MARGIN.left, Math.round(this.y(time)), this.width, 1)),
            ...ticks.map(value => box(Math.round(this.x(value)), MARGIN.top + this.height, 1, 5))]);
        for (const time of lines)
            this.add("text", {x: MARGIN.left - 6, y: this.y(time) + 4, "text-anchor": "end"},
                     time < 1e6 ? `${tidy(time / 1000)} ms` : `${tidy(time / 1e6)} s`);
        for (const value of ticks) {
            const x = this.x(value), anchor = x > width - 30 ? "end" : "middle";
            this.add("text", {x, y: height - 4, "text-anchor": anchor}, label(value));
        }
    }
}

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

/** Frame times over time. */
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
     * A page that is being scrolled, or a graph that shows all already, lets the wheel through.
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

    /** The time that the pointer covers. */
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
     * For each pixel, its shortest to its longest frame, and the area below their mean.
     * @param {Step[]} steps
     * @param {string} shade of the first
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

/** @param {HTMLElement} figure */
function drawPercentiles(figure) {
    const lines = all(figure, "[data-times]").map(item => ({
        item, times: records(item.dataset.times).map(([ms]) => ms * 1000)}));
    const most = Math.max(...lines.flatMap(line => line.times));
    const plot = new Plot(figure, all(figure, ".legend")[0], "Frame time by percentile", draw);

    function draw() {
        plot.begin({from: 0, to: 100}, percent => `${percent}%`, {from: 0, to: most});
        for (const {item, times} of lines)
            plot.path(`line ${item.className}`, times.map((time, i) =>
                `${i ? "L" : "M"}${plot.x(i + 1).toFixed(1)} ${plot.y(time).toFixed(1)}`));
    }

    plot.svg.addEventListener("pointermove", event => {
        const percent = clamp(Math.round(plot.valueAt(event)), 1, lines[0].times.length);
        plot.point(plot.column({from: percent, to: percent}, 2));
        plot.tip.show([`${percent}% of the frames take at most`, ...lines.map(
            ({item, times}) => `${item.textContent}: ${inMs(times[percent - 1])}`)],
        event.clientX, event.clientY);
    });
    draw();
}

/** The boxes are in the page already. */
class Flame {
    /** @param {HTMLElement} figure */
    constructor(figure) {
        this.area = all(figure, ".boxes")[0];
        this.total = Number(figure.dataset.total);
        this.tip = new Tip(figure);
        this.boxes = all(this.area, "div").map(element => {
            const [from, width, row] = ["--x", "--w", "--row"].map(
                name => Number(element.style.getPropertyValue(name)));
            return {element, from, to: from + width, row};
        });
        this.focus = this.current = -1;

        const tools = append(figure, "div", {className: "tools"});
        all(figure, "figcaption")[0].after(tools);
        this.status = append(tools, "output");
        this.button = append(tools, "button", {textContent: "Reset", onclick: () => this.zoom(-1)});

        /** @type {(event: Event) => number} */
        const indexOf = event => this.boxes.findIndex(({element}) => element === event.target);
        this.area.tabIndex = 0;
        this.area.addEventListener("click", event => this.toggle(indexOf(event)));
        this.area.addEventListener(
            "pointermove", event => this.tell(indexOf(event), event.clientX, event.clientY));
        this.area.addEventListener("pointerleave", () => this.tip.hide());
        this.area.addEventListener("blur", () => this.tip.hide());
        this.area.addEventListener("keydown", event => this.press(event));
        addEventListener("resize", () => this.zoom(this.focus));
        this.zoom(-1);
    }

    /**
     * @param {number} index
     * @param {number} x
     * @param {number} y
     */
    tell(index, x, y) {
        const part = index < 0 ? 0 : lengthOf(this.boxes[index]);
        this.tip.show(index < 0 ? [] : [
            `${(100 * part).toFixed(1)}%, ${Math.round(part * this.total)} ms`,
            this.boxes[index].element.textContent || ""], x, y);
    }

    /** @param {number} index */
    toggle(index) {
        this.zoom(index === this.focus ? -1 : index);
    }

    /** @param {number} index of the box that is to take the whole width, or -1 for none */
    zoom(index) {
        const focus = this.boxes[index] || {from: 0, to: 1, row: 0};
        const scale = this.area.clientWidth / lengthOf(focus);
        this.focus = index;
        this.area.style.setProperty("--from", `${focus.from}`);
        this.area.style.setProperty("--span", `${lengthOf(focus)}`);
        for (const each of this.boxes) {
            const shared = Math.min(each.to, focus.to) - Math.max(each.from, focus.from);
            each.element.hidden = shared < Math.min(lengthOf(each), lengthOf(focus)) / 2;
            each.element.classList.toggle("above", each.row < focus.row);
            each.element.classList.toggle("narrow", lengthOf(each) * scale < 30);
        }
        this.button.disabled = index < 0;
        this.status.value = index < 0 ? "Click a box to zoom, or use the arrow keys and Enter." :
            `Zoomed to ${(100 * lengthOf(focus)).toFixed(1)}% of the time.`;
    }

    /**
     * A box is followed by all that it calls, so its caller is the last before it in the row above.
     * @param {KeyboardEvent} event
     */
    press(event) {
        const {boxes, current} = this, row = current < 0 ? -1 : boxes[current].row;
        /** @type {(wanted: number, direction: number) => number} */
        const find = (wanted, direction) => {
            let i = current + direction;
            while (boxes[i] && (boxes[i].row !== wanted || boxes[i].element.hidden))
                i += direction;
            return boxes[i] ? i : current;
        };
        /** @type {Record<string, (() => void) | undefined>} */
        const acts = {
            ArrowUp: () => this.visit(find(row - 1, -1)),
            ArrowDown: () => this.visit(
                boxes[current + 1] && boxes[current + 1].row > row ? current + 1 : current),
            ArrowLeft: () => this.visit(find(row, -1)),
            ArrowRight: () => this.visit(find(Math.max(row, 0), 1)),
            Enter: () => this.toggle(current),
            Escape: () => this.zoom(-1),
        };
        const act = acts[event.key];
        if (act && !event.altKey) {
            event.preventDefault();
            act();
        }
    }

    /** @param {number} index */
    visit(index) {
        if (index < 0)
            return;
        this.boxes.forEach(({element}, i) => element.classList.toggle("current", i === index));
        this.current = index;
        this.boxes[index].element.scrollIntoView({block: "nearest"});

        const {left, bottom} = this.boxes[index].element.getBoundingClientRect();
        this.tell(index, left, bottom - 10);
    }
}

addEventListener("DOMContentLoaded", () => {
    for (const figure of all(document, ".graph")) {
        const graph = new Graph(figure);
        for (const link of all(document, `a[href="#${figure.id}"]`))
            link.addEventListener("click", event => {
                event.preventDefault();
                graph.follow(link);
            });
    }
    all(document, ".percentiles").forEach(drawPercentiles);
    all(document, ".flame").forEach(figure => new Flame(figure));
});

// Paper has the stack that each cause ends in, and those that the reader has opened.
addEventListener("beforeprint", () => all(document, "details:first-of-type").forEach(
    details => details.setAttribute("open", "")));
