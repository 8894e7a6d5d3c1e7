"""A synthetic capture with something for each layer of a graph, and for several tracks."""
from synthetic import Capture, at

STUTTER, DROPPED = 201, 400

# What the page and the window say about the stutter, below its number and time.
STUTTER_FIGURES = ["Running: 5.00 ms", "Waiting for a CPU: 40.00 ms", "Blocked: 5.00 ms",
                   "In present: 2.00 ms", "GPU time: 7.00 ms", "Until displayed: 15.00 ms"]


def add_reading(capture: Capture, name: str, subject: str | None, values: dict[int, float]) -> None:
    """The keys of `values` are the seconds at which the readings end."""
    series = capture.insert("series", name=name, subject=subject, unit="%")
    for second, value in values.items():
        capture.insert("series_values", series=series, time_ns=at(second * 1000), value=value)


def graphed_capture(seconds: int = 10, key_at: int = STUTTER) -> Capture:
    """Its frames take 10 ms: 4 running, 1 waiting for a CPU and 5 blocked. In the third second, a
    rival takes the CPU, one frame stutters, and the memory doubles. `key_at` is the frame that
    follows a key press."""
    capture = Capture([10] * (STUTTER - 1) + [50] + [10] * (seconds * 100 - STUTTER - 4),
                      exact_cpu_times=1).count_times(4, 1).count_times(5, 40, STUTTER)
    capture.change(f"""
        INSERT INTO frame_values (surface, time_ns, in_present_ns, gpu_ns, displayed_ns, dropped,
                                  latency_ns)
        SELECT 1, time_ns, 2e6, 7e6, iif(rowid - 1 = {DROPPED}, NULL, 15e6),
               iif(rowid - 1 = {DROPPED}, 1, NULL), iif(rowid - 1 = {key_at}, 3e6, NULL)
        FROM frames""")
    for second in range(seconds + 1):
        capture.insert("usage", time_ns=at(second * 1000), cpu_ns=second * 400_000_000,
                       rss_bytes=(100 if second < 3 else 200) << 20)
        capture.insert("gpu_readings", time_ns=at(second * 1000), gpu="Radeon",
                       figure="temperature_mc", value=61_000)
    add_reading(capture, "others_cpu", None,
                {second: 350 if second == 3 else 5 for second in range(1, seconds + 1)})
    add_reading(capture, "program_cpu", None, {2: 41, 3: 38})
    add_reading(capture, "rival_cpu", "my-diary", {3: 340})
    add_reading(capture, "thread_running", "4242 <b>game", {2: 41, 3: 38})
    return capture
