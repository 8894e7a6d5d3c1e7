/* SPDX-License-Identifier: MIT */
/* The schema of a capture, declared once. The SQL that creates the tables and inserts into them,
 * the struct of each table's rows and the helpers' packets are all made from this list. A file
 * includes it after defining TABLE and COLUMN, so it has no include guard.
 *
 * TABLE takes a name, the members of its TableInfo in parentheses, and the columns. COLUMN takes a
 * name, a ColumnType and any further SQL. include/rows.h explains both, and docs/capture-format.md
 * says what the columns mean. */

/* clang-format off */
TABLE(info, (.verb = "REPLACE", .key = "key"),
    COLUMN(key, TEXT)
    COLUMN(value, ANY))

/* Frames, and what the process and its machine did meanwhile */
TABLE(surfaces, (),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(api, TEXT)
    COLUMN(domain, NONEMPTY))

TABLE(surface_states, (),
    COLUMN(surface, INTEGER, "REFERENCES surfaces")
    COLUMN(time_ns, INTEGER)
    COLUMN(width, NONZERO)
    COLUMN(height, NONZERO)
    COLUMN(present_mode, NONEMPTY))

TABLE(frames, (),
    COLUMN(surface, INTEGER, "REFERENCES surfaces")
    COLUMN(time_ns, INTEGER)
    COLUMN(tid, OPTIONAL)
    COLUMN(cpu_us, OPTIONAL)
    COLUMN(runnable_us, OPTIONAL)
    COLUMN(start_ns, NONZERO))

/* Each stored figure of include/frame-figures.h is a column here. A frame's row is made by the
 * first of its values to arrive, and later rows for that frame fill in the others. `dropped` is 1
 * for a frame that is known never to have reached the screen. */
#define FIGURE_COLUMN(name, key, column, ...) COLUMN(column, OPTIONAL)
#define FIGURE_MERGE(name, key, column, ...) ", " #column " = ifnull(excluded." #column ", " #column ")"
TABLE(frame_values, (.key = "time_ns, surface",
                     .on_conflict = "dropped = ifnull(excluded.dropped, dropped)"
                                    STORED_FRAME_FIGURES(FIGURE_MERGE)),
    COLUMN(surface, INTEGER, "REFERENCES surfaces")
    COLUMN(time_ns, INTEGER)
    COLUMN(dropped, NONZERO)
    STORED_FRAME_FIGURES(FIGURE_COLUMN))

TABLE(gaps, (),
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(kind, TEXT)
    COLUMN(lost, NONZERO))

TABLE(usage, (),
    COLUMN(time_ns, INTEGER)
    COLUMN(cpu_ns, INTEGER)
    COLUMN(rss_bytes, NONZERO))

TABLE(pressure, (),
    COLUMN(time_ns, INTEGER)
    COLUMN(kind, TEXT))

TABLE(gpu_readings, (.senders = SENDER_GPU),
    COLUMN(time_ns, INTEGER)
    COLUMN(value, INTEGER)
    COLUMN(gpu, TEXT)
    COLUMN(figure, TEXT))

TABLE(series, (.index = "subject"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(name, TEXT)
    COLUMN(subject, NONEMPTY)
    COLUMN(unit, TEXT))

TABLE(series_values, (),
    COLUMN(time_ns, INTEGER)
    COLUMN(series, INTEGER, "REFERENCES series")
    COLUMN(value, REAL))

/* A reading is a row of `series_values` that names its series, so that no sender needs an id. */
#define ITS_SERIES "FROM series WHERE name = ?3 AND subject IS ?4 AND unit = ?5"
TABLE(readings, (.senders = SENDER_MACHINE,
                 .before = "INSERT INTO series SELECT NULL, ?3, ?4, ?5 "
                           "WHERE NOT EXISTS (SELECT 1 " ITS_SERIES ")",
                 .statement = "INSERT INTO series_values SELECT ?1, id, ?2 " ITS_SERIES),
    COLUMN(time_ns, INTEGER)
    COLUMN(value, REAL)
    COLUMN(name, TEXT)
    COLUMN(subject, NONEMPTY)
    COLUMN(unit, TEXT))

/* Annotations through ITT */
TABLE(names, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(name, TEXT))

TABLE(tasks, (),
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(tid, INTEGER)
    COLUMN(depth, OPTIONAL)
    COLUMN(domain, NONZERO, "REFERENCES names")
    COLUMN(name, NONZERO, "REFERENCES names"))

TABLE(gauges, (),
    COLUMN(time_ns, INTEGER)
    COLUMN(domain, NONZERO, "REFERENCES names")
    COLUMN(name, NONZERO, "REFERENCES names")
    COLUMN(value, REAL, "NOT NULL"))

TABLE(thread_names, (.verb = "REPLACE"),
    COLUMN(tid, INTEGER, "PRIMARY KEY")
    COLUMN(name, INTEGER, "REFERENCES names"))

TABLE(frame_starters, (.verb = "REPLACE", .key = "surface, tid"),
    COLUMN(surface, INTEGER, "REFERENCES surfaces")
    COLUMN(tid, INTEGER))

/* Compute calls */
TABLE(api_functions, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(calls, INTEGER)
    COLUMN(returns, INTEGER)
    COLUMN(errors, INTEGER)
    COLUMN(total_ns, INTEGER)
    COLUMN(name, TEXT)
    COLUMN(api, TEXT)
    COLUMN(kind, NONEMPTY)
    COLUMN(successor, NULLABLE))

TABLE(calls, (),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(function, INTEGER, "REFERENCES api_functions")
    COLUMN(tid, INTEGER)
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, NONZERO)
    COLUMN(queue, NONZERO, "REFERENCES queues")
    COLUMN(blocking, INTEGER)
    COLUMN(failed, INTEGER)
    COLUMN(result, NONEMPTY)
    COLUMN(arguments, TEXT))

TABLE(contexts, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(buffers, INTEGER)
    COLUMN(buffer_bytes, INTEGER)
    COLUMN(api, TEXT))

TABLE(queues, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(context, INTEGER, "REFERENCES contexts")
    COLUMN(is_cpu, OPTIONAL)
    COLUMN(compute_units, NONZERO)
    COLUMN(device, NONEMPTY))

TABLE(sources, (.verb = "INSERT OR IGNORE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(text, TEXT))

TABLE(programs, (),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(source, NONZERO, "REFERENCES sources")
    COLUMN(build_ns, NONZERO)
    COLUMN(api, TEXT)
    COLUMN(options, NONEMPTY)
    COLUMN(result, NONEMPTY))

TABLE(kernels, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(program, NONZERO, "REFERENCES programs")
    COLUMN(launches, INTEGER)
    COLUMN(group_multiple, NONZERO)
    COLUMN(name, TEXT)
    COLUMN(api, TEXT))

TABLE(transfers, (.verb = "REPLACE"),
    COLUMN(direction, TEXT, "PRIMARY KEY")
    COLUMN(calls, INTEGER)
    COLUMN(bytes, INTEGER)
    COLUMN(unsized, INTEGER))

TABLE(commands, (.index = "call"),
    COLUMN(call, INTEGER, "REFERENCES calls")
    COLUMN(kernel, NONZERO, "REFERENCES kernels")
    COLUMN(count, INTEGER)
    COLUMN(bytes, OPTIONAL)
    COLUMN(items, NONZERO)
    COLUMN(group_items, NONZERO)
    COLUMN(direction, NONEMPTY)
    COLUMN(global_size, NONEMPTY)
    COLUMN(local_size, NONEMPTY)
    COLUMN(groups, NONEMPTY))

TABLE(timings, (.verb = "REPLACE"),
    COLUMN(call, INTEGER, "PRIMARY KEY REFERENCES calls")
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(timing, TEXT))

/* An upper bound is a row of `timings` that never replaces a time which is known already. */
TABLE(upper_bounds, (.statement = "INSERT OR IGNORE INTO timings (call, start_ns, end_ns, timing) "
                                  "VALUES (:call, :start_ns, :end_ns, 'upper-bound')"),
    COLUMN(call, INTEGER)
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER))

/* A duration by the device's own clock keeps the end of the row that `timings` may have. */
TABLE(durations, (.statement = "INSERT INTO timings (call, start_ns, end_ns, timing) "
                               "VALUES (:call, :start_ns, :end_ns, 'device') ON CONFLICT DO UPDATE "
                               "SET start_ns = max(end_ns - :end_ns + :start_ns, 0), "
                               "timing = 'device'"),
    COLUMN(call, INTEGER)
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER))

TABLE(leaks, (),
    COLUMN(function, INTEGER, "REFERENCES api_functions")
    COLUMN(count, INTEGER)
    COLUMN(bytes, NONZERO)
    COLUMN(type, TEXT))

TABLE(listings, (.senders = SENDER_UNWINDER),
    COLUMN(time_ns, INTEGER)
    COLUMN(kernel, TEXT)
    COLUMN(line, TEXT))

/* Marks, spans, builds and notes */
TABLE(moments, (),
    COLUMN(time_ns, INTEGER)
    COLUMN(text, TEXT))

TABLE(spans, (.verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, NONZERO)
    COLUMN(name, TEXT))

TABLE(builds, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(file, TEXT, "PRIMARY KEY")
    COLUMN(role, TEXT)
    COLUMN(version, NONEMPTY)
    COLUMN(build_id, NONEMPTY))

TABLE(translators, (.senders = SENDER_UNWINDER, .verb = "REPLACE", .key = "name, file"),
    COLUMN(name, TEXT)
    COLUMN(file, TEXT)
    COLUMN(version, NONEMPTY))

/* These are the only keys of `info` that a helper may set. */
TABLE(titles, (.senders = SENDER_UNWINDER,
               .statement = "REPLACE INTO info VALUES ('title', ?1), ('project', ?2)"),
    COLUMN(title, NONEMPTY)
    COLUMN(project, NONEMPTY))

TABLE(runtimes, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(api, TEXT, "PRIMARY KEY")
    COLUMN(version, NONEMPTY))

/* A runtime sends its first row at once, which shows that its collections are measured. The key in
 * `info` remembers that when the rows are folded. */
TABLE(collections, (.senders = SENDER_UNWINDER,
                    .before = "INSERT OR IGNORE INTO info VALUES ('collections_measured', 1)"),
    COLUMN(time_ns, INTEGER)
    COLUMN(count, INTEGER)
    COLUMN(pause_ns, INTEGER))

TABLE(notes, (.senders = SENDER_UNWINDER | SENDER_GPU | SENDER_MACHINE, .verb = "REPLACE"),
    COLUMN(code, TEXT, "PRIMARY KEY")
    COLUMN(message, TEXT))

/* Stacks, and what the threads did in them */
TABLE(threads, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(tid, INTEGER, "PRIMARY KEY")
    COLUMN(cpu_ns, INTEGER)
    COLUMN(name, TEXT))

TABLE(modules, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(file, TEXT)
    COLUMN(format, NONEMPTY)
    COLUMN(build_id, NONEMPTY)
    COLUMN(pdb, NONEMPTY))

TABLE(functions, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(name, TEXT)
    COLUMN(module, NONEMPTY)
    COLUMN(role, TEXT))

TABLE(stacks, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(caller, NONZERO, "REFERENCES stacks")
    COLUMN(function, INTEGER, "REFERENCES functions")
    COLUMN(line, NONZERO)
    COLUMN(file, NONEMPTY)
    COLUMN(module, NONZERO, "REFERENCES modules")
    COLUMN(address, OPTIONAL)
    COLUMN(inlined, NONZERO))

TABLE(counters, (.senders = SENDER_UNWINDER, .verb = "REPLACE"),
    COLUMN(id, INTEGER, "PRIMARY KEY")
    COLUMN(available, INTEGER)
    COLUMN(name, TEXT))

TABLE(samples, (.senders = SENDER_UNWINDER),
    COLUMN(time_ns, INTEGER)
    COLUMN(tid, INTEGER)
    COLUMN(stack, INTEGER, "REFERENCES stacks")
    COLUMN(reading, INTEGER)
    COLUMN(counter, INTEGER, "REFERENCES counters")
    COLUMN(count, NONZERO))

TABLE(stalls, (.senders = SENDER_UNWINDER),
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(tid, INTEGER))

TABLE(waits, (.senders = SENDER_UNWINDER),
    COLUMN(tid, INTEGER)
    COLUMN(start_ns, INTEGER)
    COLUMN(woken_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(waker, NONZERO)
    COLUMN(stack, NONZERO, "REFERENCES stacks")
    COLUMN(kind, NONEMPTY))

TABLE(wait_samples, (.senders = SENDER_UNWINDER),
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(tid, INTEGER)
    COLUMN(weight, REAL)
    COLUMN(stack, NONZERO, "REFERENCES stacks")
    COLUMN(kind, NONEMPTY)
    COLUMN(waker, NONZERO)
    COLUMN(waker_stack, NONZERO, "REFERENCES stacks")
    COLUMN(futex, NONZERO))

TABLE(rivals, (.senders = SENDER_UNWINDER),
    COLUMN(time_ns, INTEGER)
    COLUMN(name, NONEMPTY)
    COLUMN(tid, NONZERO)
    COLUMN(own, OPTIONAL))

TABLE(checkups, (.senders = SENDER_UNWINDER),
    COLUMN(start_ns, INTEGER)
    COLUMN(end_ns, INTEGER)
    COLUMN(busiest, NONZERO)
    COLUMN(busy_ns, INTEGER)
    COLUMN(stack, NONZERO, "REFERENCES stacks")
    COLUMN(kind, NONEMPTY)
    COLUMN(main_tid, NONZERO)
    COLUMN(main_stack, NONZERO, "REFERENCES stacks")
    COLUMN(main_kind, NONEMPTY))

/* The unwinder's last row says how many records did not reach it. It may set no other key. */
TABLE(has_waits, (.senders = SENDER_UNWINDER,
                  .statement = "REPLACE INTO info VALUES ('has_waits', :value)"),
    COLUMN(value, INTEGER))

TABLE(evidence_end, (.senders = SENDER_UNWINDER,
                     .statement = "REPLACE INTO info VALUES ('evidence_dropped', :dropped)"),
    COLUMN(dropped, INTEGER))

/* The totals of folded rows */
TABLE(minutes, (.key = "kind, subject, scope, minute", .on_conflict = MINUTES_ADD_UP),
    COLUMN(kind, TEXT)
    COLUMN(subject, ANY, "NOT NULL")
    COLUMN(scope, ANY, "NOT NULL")
    COLUMN(minute, INTEGER)
    COLUMN(count, INTEGER)
    COLUMN(measured, OPTIONAL)
    COLUMN(total, REAL)
    COLUMN(least, REAL)
    COLUMN(most, REAL)
    COLUMN(last, ANY)
    COLUMN(bytes, REAL)
    COLUMN(measured_bytes, REAL)
    COLUMN(bounded, OPTIONAL))

/* A cache, which daemon/common/capture/stored-summary.h describes */
TABLE(summary, (.verb = "REPLACE", .key = "key"),
    COLUMN(key, TEXT)
    COLUMN(value, ANY)
    COLUMN(stamp, INTEGER))
/* clang-format on */

#undef TABLE
#undef COLUMN
