// SPDX-License-Identifier: MIT
// Lets the user zoom and step through the flame graph.
/* global lengthOf, all, append, Tip */
/* exported Flame */
"use strict";

/** A Flame controls boxes that are already in the page. */
class Flame {
    /** @param {HTMLElement} figure */
    constructor(figure) {
        this.area = all(figure, ".boxes")[0];
        this.total = Number(figure.dataset.total);
        this.tip = new Tip(figure);
        this.boxes = all(this.area, "div").map(element => {
            const [from, width, row, waits] = ["--x", "--w", "--row", "--waits"].map(
                name => Number(element.style.getPropertyValue(name)));
            return {element, from, to: from + width, row, waits};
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
        // The area also changes its size when the reader switches from the other graph to this one.
        new ResizeObserver(() => this.zoom(this.focus)).observe(this.area);
        this.zoom(-1);
    }

    /**
     * @param {number} index
     * @param {number} x
     * @param {number} y
     */
    tell(index, x, y) {
        const part = index < 0 ? 0 : lengthOf(this.boxes[index]);
        const waiting = index < 0 ? 0 : Math.round(this.boxes[index].waits * part * this.total);
        this.tip.show(index < 0 ? [] : [
            `${(100 * part).toFixed(1)}%, ${Math.round(part * this.total)} ms` +
                (waiting ? `, of which ${waiting} ms waiting` : ""),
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
     * Each box is followed by its callees, so its caller is the last earlier box in the row above.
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
