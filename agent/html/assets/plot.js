// SPDX-License-Identifier: MIT
// The charts share this code. Their words come from the page's elements, and are put back as text,
// never as markup.
/* exported MARGIN, BAR_WIDTH_MIN, clamp, lengthOf, overlap, spanOf, inMs, inSeconds, tidy, all,
   records, box, append, appendCheck, appendKey, Tip, Picture, Plot */
"use strict";

/**
 * Times are microseconds from the capture's start.
 * @typedef {{from: number, to: number}} Span
 * @typedef {Span & {least: number, mean: number, most: number}} Spread
 * @typedef {Spread & {count: number, layers: number[]}} Step
 * @typedef {Step & {number: number, kind: number}} Frame
 * @typedef {Span & {text: string}} Notice
 */

const MARGIN = {left: 58, right: 10, top: 18, bottom: 22};
const BAR_WIDTH_MIN = 4;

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
 * Adds a check box with its label.
 * @type {(parent: Element, text: string, checked: boolean, act: () => void) => HTMLInputElement}
 */
function appendCheck(parent, text, checked, act) {
    const input = append(append(parent, "label"), "input", {type: "checkbox", checked});
    input.after(text);
    input.addEventListener("change", act);
    return input;
}

/**
 * Adds an item to a legend, with the words, colours and dashes of the element `pen`.
 * @type {(legend: Element, name: string, pen: HTMLElement) => HTMLElement}
 */
function appendKey(legend, name, pen) {
    const item = append(legend, "li", {className: `${name} pen`, textContent: pen.textContent});
    item.style.cssText = pen.style.cssText;
    if (name === "line")
        item.insertAdjacentHTML("afterbegin", "<svg><path class='line' d='M0 5h24'/></svg>");
    return item;
}

/**
 * Rounds a value up to 1, 2, 5, 10 and so on.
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

/** A Tip shows a few lines of text beside the pointer. */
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

/** A Picture is an SVG chart. All have the same side margins, so their horizontal axes line up. */
class Picture {
    /**
     * @param {Element} before
     * @param {string} label
     * @param {{top: number, bottom: number}} margin
     */
    constructor(before, label, margin) {
        before.insertAdjacentHTML("beforebegin", "<svg role='img'></svg>");
        this.svg = /** @type {SVGSVGElement} */ (before.previousElementSibling);
        this.svg.setAttribute("aria-label", label);
        this.margin = margin;
        this.view = {from: 0, to: 1};
        this.range = {from: 0, to: 1};
        this.logarithmic = false;
        this.width = this.height = 1;
        /** @type {Element | null} */
        this.pointer = null;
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
     * @param {HTMLElement} [pen] the element whose colours and dashes it takes
     */
    path(name, pieces, pen) {
        if (pieces.length)
            this.add("path", {class: pen ? `${name} pen` : name, d: pieces.join(""),
                              style: pen ? pen.style.cssText : ""});
    }

    /**
     * Draws a line that is level across each span, and broken where the spans have a hole.
     * @param {string} name its class
     * @param {(Span & {mean: number})[]} levels
     * @param {HTMLElement} pen
     */
    line(name, levels, pen) {
        this.path(name, levels.map((level, i) => {
            const left = this.x(level.from), right = Math.max(this.x(level.to), left + 1);
            const joins = i && left - this.x(levels[i - 1].to) < 1, y = this.y(level.mean);
            return `${joins ? "V" : `M${left.toFixed(1)} `}${y.toFixed(1)}H${right.toFixed(1)}`;
        }), pen);
    }

    /**
     * Shades what the pointer is at, or nothing.
     * @param {string} shape
     */
    point(shape) {
        if (this.pointer)
            this.pointer.remove();
        this.pointer = shape ? this.add("path", {class: "pointer", d: shape}) : null;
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
        return this.margin.top + this.height * (1 - clamp(part, 0, 1));
    }

    /** @param {MouseEvent} event */
    valueAt(event) {
        const x = event.clientX - this.svg.getBoundingClientRect().left - MARGIN.left;
        return this.view.from + lengthOf(this.view) * clamp(x / this.width, 0, 1);
    }

    /**
     * Returns where the bar of a span lies. A wide one leaves a pixel free before the next.
     * @param {Span} span
     * @param {number} least its minimum width
     */
    place(span, least) {
        const left = this.x(span.from), width = this.x(span.to) - left;
        return {left: left - Math.max(least - width, 0) / 2,
                width: width > 2 * BAR_WIDTH_MIN ? width - 1 : Math.max(width, least)};
    }

    /**
     * Returns the shape of a span, from the axis up to a time or to the top.
     * @param {Span} span
     * @param {number} least its minimum width
     */
    column(span, least, time = Infinity) {
        const {left, width} = this.place(span, least), top = this.y(time);
        return box(left, top, width, this.margin.top + this.height - top);
    }

    /** @param {Span} view the range of the horizontal axis */
    clear(view) {
        const {width, height} = this.svg.getBoundingClientRect();
        this.view = view;
        this.width = Math.max(1, Math.floor(width) - MARGIN.left - MARGIN.right);
        this.height = height - this.margin.top - this.margin.bottom;
        this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
        this.svg.replaceChildren();
    }

    /**
     * @param {number[]} values to draw a grid line at
     * @param {(value: number) => string} label
     */
    drawScale(values, label) {
        this.path("grid", values.map(
            value => box(MARGIN.left, Math.round(this.y(value)), this.width, 1)));
        for (const value of values)
            this.add("text", {x: MARGIN.left - 6, y: this.y(value) + 4, "text-anchor": "end"},
                     label(value));
    }
}

/** A Plot is a picture with frame times on its vertical axis, and a tip. */
class Plot extends Picture {
    /**
     * @param {HTMLElement} figure
     * @param {Element} before
     * @param {string} label
     * @param {() => void} draw
     */
    constructor(figure, before, label, draw) {
        super(before, label, MARGIN);
        this.tip = new Tip(figure);
        this.svg.addEventListener("pointerleave", () => {
            this.point("");
            this.tip.hide();
        });
        addEventListener("resize", draw);
    }

    /**
     * @param {Span} times that must fit
     * @returns {number[]} the times to draw a grid line at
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
     * Clears the plot and draws the axes.
     * @param {Span} view the range of the horizontal axis
     * @param {(value: number) => string} label formats a value on that axis
     * @param {Span} times
     */
    begin(view, label, times) {
        this.clear(view);
        this.tip.hide();
        this.drawScale(this.fit(times),
                       time => time < 1e6 ? `${tidy(time / 1000)} ms` : `${tidy(time / 1e6)} s`);

        const ticks = roundValues(view, Math.max(this.width / 80, 2));
        const floor = MARGIN.top + this.height;
        this.path("grid", ticks.map(value => box(Math.round(this.x(value)), floor, 1, 5)));
        for (const value of ticks) {
            const x = this.x(value), anchor = x > MARGIN.left + this.width - 20 ? "end" : "middle";
            this.add("text", {x, y: floor + MARGIN.bottom - 4, "text-anchor": anchor},
                     label(value));
        }
    }
}
