// SPDX-License-Identifier: MIT
// Draws the chart of frame times by percentile.
/* global clamp, inMs, all, records, Plot */
/* exported drawPercentiles */
"use strict";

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
