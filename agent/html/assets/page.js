// SPDX-License-Identifier: MIT
// Draws the page's charts from the numbers in its attributes.
/* global all, Graph, drawPercentiles, Flame */
"use strict";

addEventListener("DOMContentLoaded", () => {
    for (const [i, figure] of all(document, ".graph").entries()) {
        const graph = new Graph(figure, !i);
        for (const link of all(document, `a[href="#${figure.id}"]`))
            link.addEventListener("click", event => {
                event.preventDefault();
                graph.follow(link);
            });
    }
    all(document, ".percentiles").forEach(drawPercentiles);
    all(document, ".flame").forEach(figure => new Flame(figure));
});

// A printout has the stack that each cause ends in, and any that the reader has opened.
addEventListener("beforeprint", () => all(document, "details:first-of-type").forEach(
    details => details.setAttribute("open", "")));
