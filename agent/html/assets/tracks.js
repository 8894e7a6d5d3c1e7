// SPDX-License-Identifier: MIT
// Draws the tracks below a graph. report/tracks.h explains them, and html/tracks.c their data.
/* global overlap, all, records, box, append, appendCheck, appendKey, Picture */
/* exported Tracks */
"use strict";

const TICK = 10000; // microseconds

/** @type {(text: string | undefined) => Spread[]} */
function readReadings(text) {
    let to = 0, last = 0;
    return records(text).map(([mean, length = last, pause = 0, least = mean, most = mean]) => {
        const from = to + pause * TICK;
        to = from + length * TICK;
        last = length;
        return {from, to, least, mean, most};
    });
}

/** A Track is one small chart, under a legend that also gives the values at the pointer. */
class Track {
    /**
     * @param {HTMLElement} source the track's element in the page's list
     * @param {HTMLElement} parent
     * @param {HTMLInputElement} check
     */
    constructor(source, parent, check) {
        const {title = "", unit, decimals, top} = source.dataset;
        this.check = check;
        this.element = append(parent, "div", {className: "track"});
        /** @type {(value: number) => string} */
        this.format = value => `${value.toFixed(Number(decimals))}${unit}`;

        const legend = append(this.element, "ul", {className: "legend"});
        append(legend, "li", {className: "title", textContent: title});
        this.lines = all(source, "span").map(pen => ({
            pen, readings: readReadings(pen.dataset.readings),
            value: append(appendKey(legend, "line", pen), "b")}));
        this.picture = new Picture(append(this.element, "span"), title, {top: 8, bottom: 6});
        this.picture.range = {from: 0, to: Number(top)};
    }

    /** @param {Span} view */
    draw(view) {
        const {picture} = this;
        this.element.hidden = !this.check.checked;
        if (this.element.hidden)
            return;

        picture.clear(view);
        picture.drawScale([0, picture.range.to], String);
        for (const {pen, readings} of this.lines) {
            const shown = readings.filter(reading => overlap(reading, view));
            picture.path("faint", shown.filter(({least, most}) => least < most).map(reading => {
                const {left, width} = picture.place(reading, 1), top = picture.y(reading.most);
                return box(left, top, width, picture.y(reading.least) - top);
            }), pen);
            picture.line("line", shown, pen);
        }
    }

    /** @param {number} time or NaN, to give no values */
    tell(time) {
        for (const {readings, value} of this.lines) {
            const found = readings.find(({from, to}) => from <= time && time <= to);
            const words = !found ? "–" : found.least < found.most ?
                `${found.least} to ${this.format(found.most)}` : this.format(found.mean);
            value.textContent = Number.isNaN(time) ? "" : ` ${words}`;
        }
    }
}

/** Tracks shows those of the page's tracks that the user has chosen for one graph. */
class Tracks {
    /**
     * @param {HTMLElement} parent
     * @param {HTMLElement} choices where the check boxes go
     * @param {boolean} withDefaults
     * @param {() => void} draw
     */
    constructor(parent, choices, withDefaults, draw) {
        choices.append(...all(document, "#tracks > p").map(reason => reason.cloneNode(true)));
        this.items = all(document, "#tracks > div").map(source => new Track(
            source, parent, appendCheck(choices, source.dataset.name || "",
                                        withDefaults && "default" in source.dataset, draw)));
    }

    /** @param {Span} view */
    draw(view) {
        this.items.forEach(track => track.draw(view));
        this.tell(NaN);
    }

    /** @param {Span | null} span */
    point(span) {
        for (const {picture, check} of this.items)
            picture.point(span && check.checked ? picture.column(span, 2) : "");
    }

    /** @param {number} time */
    tell(time) {
        this.items.forEach(track => track.tell(time));
    }
}
