/* SPDX-License-Identifier: MIT */
/* The catalogue of reason codes: code, level, what happened, what to do about it. The MonitorLog,
 * bus errors, `gfxmon explain` and docs/troubleshooting.md are all made from it. Scripts match on
 * the codes, so one that has been released keeps its name and its meaning. */
#pragma once

/* clang-format off */
#define REASON_CATALOGUE(X) \
    /* The course of a capture */ \
    X(ATTACHED, INFO, "Attached", \
      "Nothing. `gfxmon top` shows the program live, and `gfxmon detach PID` stops watching it.") \
    X(PROGRAM_ENDED, INFO, "The program ended", \
      "Nothing. `gfxmon report last` shows how it ran.") \
    X(DETACHED, INFO, "Detached on request", \
      "Nothing. The process is left alone until `gfxmon attach` names it again.") \
    X(TIME_UP, INFO, "Detached because the requested duration was up", \
      "Nothing. The process is left alone until `gfxmon attach` names it again.") \
    X(RUN_ENDED, INFO, "Detached because `gfxmon run` ended before the program did", \
      "To keep recording it, use `gfxmon attach PID`.") \
    X(RESUMED, INFO, "Recording continues in a new capture", \
      "Nothing. The earlier capture has the frames from before gfxmond restarted or the recorder failed. This one begins with a gap for the time in between.") \
    X(TAKEN_OVER, INFO, "Auto-detect handed the process over to an attach", \
      "Nothing. Its later frames are in the capture of the `gfxmon attach` that took it over.") \
    X(PROGRAM_REPLACED, INFO, "The process replaced itself with another program", \
      "Nothing. If the new program draws, auto-detect gives it a capture of its own.") \
    X(USER_CHANGED, INFO, "The process changed to another user", \
      "To keep recording it, attach as that user or as root.") \
    X(AUTO_OFF, INFO, "Not watched, because auto-detect is off", \
      "Use `gfxmon attach PID` for this program, or `gfxmon auto on` for all of yours.") \
    X(IGNORED, INFO, "Not watched, because it is on the ignore list", \
      "Use `gfxmon attach PID` this once, or `gfxmon unignore NAME` while it runs to have it watched from now on.") \
    X(NOT_DETECTED, WARNING, "Auto-detect has not noticed the program", \
      "Auto-detect finds a driver with an unusual file name only in programs that load X11, Wayland or DRM libraries. Use `gfxmon attach PID` or `gfxmon run`.") \
    X(DESKTOP_PROGRAM, INFO, "This is a desktop program, so it is recorded only once it has drawn for 5 s without a pause", \
      "If that happens within a minute of its first frame, the capture has all its frames. To record it at once, use `gfxmon attach PID` or `gfxmon run`.") \
    X(ANTI_CHEAT, WARNING, "Not watched, because anti-cheat could take a probe for cheating", \
      "Leave the game unwatched. If you accept the risk of a ban, `gfxmon attach --force PID` attaches anyway.") \
    X(CODE_TRANSLATED, WARNING, "Not watched, because the program runs under a tool that translates or copies its code, where a probe would crash it", \
      "To record the program, start it without that tool.") \
    X(PROBE_KILLED_PROGRAM, ERROR, "The program copied a probe along with its own code, and died of it", \
      "Start it again without `gfxmon run`, and do not attach to it. The gfxmond service puts it on your ignore list so that auto-detect leaves it alone; `gfxmon unignore NAME` undoes that.") \
    X(CAPTURE_DISCARDED, INFO, "Auto-detect kept no capture, because the program drew under 30 frames and computed for under a second", \
      "To keep a capture of such a short run, start the program with `gfxmon run`.") \
    /* What a capture lacks */ \
    X(NO_GRAPHICS, WARNING, "gfxmon has seen no OpenGL, EGL, Vulkan, OpenCL or CUDA driver in the process", \
      "If it is not meant to draw, nothing is wrong, but `gfxmon run` profiles it only if no shell or launcher is in between. If it failed as it started, see its own messages. If it shows a picture, it may draw with the CPU alone, as SDL's software renderer does: choose its OpenGL or Vulkan renderer. Otherwise check that this is the process that draws, and not its launcher.") \
    X(NO_FRAMES, INFO, "The program presented no frame while it was watched", \
      "Make sure that it is not stopped, and that its window is visible. A program that renders only off screen, or into the front buffer, has no frames.") \
    X(NEVER_PRESENTS, INFO, "gfxmon is attached, and the program uses its driver, but it has not presented a frame or launched a kernel", \
      "A program that renders off screen has no frames. If this one does show a moving picture, turn on its double buffering, because drawing into the front buffer presents nothing, or check whether another of its processes draws it.") \
    /* Why drawing gives no frames; reason_explains_silence() names the first and the last of these */ \
    X(FRONT_BUFFER, WARNING, "The program draws into the front buffer and never swaps, so nothing shows where its frames end", \
      "Turn on double buffering in the program. If it is your own, you can mark its frames with ITT instead.") \
    X(CPU_DRAWING, WARNING, "The program sends finished pictures to the X server itself, as a software renderer does, so it has no presents to count", \
      "Choose the program's OpenGL or Vulkan renderer. For SDL, set SDL_RENDER_DRIVER=opengl, or SDL_FRAMEBUFFER_ACCELERATION=1 if it draws to the window's surface.") \
    X(OSMESA_ONLY, WARNING, "The program's only driver is OSMesa, which renders off screen into memory and presents no frames", \
      "Have the program draw to a window through GLX, EGL or Vulkan. If it is your own, you can mark its frames with ITT instead.") \
    X(CODE_REMAPPED, ERROR, "The program has remapped a graphics library's code into anonymous memory, as is done for huge pages, and only code in a file can be probed", \
      "Start it without the option or the preloaded library that moves code onto huge pages, or have that leave the graphics libraries out.") \
    /* Why frames have no times */ \
    X(NO_FRAME_TIMES, INFO, "There is no frame time, because that takes two presents in a row on one surface", \
      "Record for longer while the program is drawing.") \
    /* Why a figure is absent; reason_explains_figure() names the first and the last of these */ \
    X(NO_CPU_TIMES, INFO, "The frames' CPU times are not known", \
      "They take a Linux with CONFIG_FAIR_GROUP_SCHED and CONFIG_SCHED_INFO, as the distributions build it. A window whose presents take turns between threads has none.") \
    X(NO_PRESENT_TIMES, INFO, "The time inside the present call is not known", \
      "Only `gfxmon run` and `gfxmon attach` measure it. Where they cannot, the report's line for this figure says what is in the way.") \
    X(NO_GPU_TIMES, INFO, "The frames' GPU times are not known", \
      "Start a Vulkan program with `gfxmon run`. OpenGL programs, and programs that are running already, have GPU times only on the amdgpu driver, with `gfxmon run` or `gfxmon attach`.") \
    X(NO_DISPLAY_TIMES, INFO, "It is not known when the frames were displayed", \
      "Record with `gfxmon run` or `gfxmon attach`, either on Xorg with vsync, or on Wayland with a program or driver that asks for presentation feedback.") \
    X(NO_INPUT_LATENCY, INFO, "The input latency is not known", \
      "Add --input-latency to `gfxmon run` or `gfxmon attach`, and press some keys in the program's window.") \
    X(NO_PRESENT_MODE, INFO, "The present mode is not known", \
      "Start the program with `gfxmon run`, or switch its vsync setting while it is recorded.") \
    X(NO_READINGS, INFO, "A value that is read once a second is missing", \
      "Record the program while it draws for a few seconds. A log from another tool has no readings of threads, load and sensors.") \
    X(NO_THREAD_TIMES, INFO, "The threads' running and waiting times are not known", \
      "They take a Linux with CONFIG_SCHED_INFO, and a program that you can see in /proc and that has at most 512 threads.") \
    X(NO_PRESSURE, INFO, "The machine's CPU, memory and I/O pressure is not known", \
      "Boot Linux with psi=1. It must have been built with CONFIG_PSI.") \
    X(NO_CPU_CLOCK, INFO, "The CPU's clock and governor are not known", \
      "They take a cpufreq driver, which a virtual machine does not have. On a real one, turn on frequency scaling in the firmware's settings.") \
    X(NO_CPU_TEMPERATURE, INFO, "The CPU's temperature is not known", \
      "Load the module coretemp for an Intel CPU, or k10temp for an AMD one. A virtual machine has no such sensor.") \
    X(NO_CPU_POWER, INFO, "The CPU's power is not known", \
      "Linux lets only root read it, because it can give away other users' secrets. Use `sudo gfxmon attach PID`, or on a machine of your own make /sys/class/powercap/intel-rapl:0/energy_uj readable for everyone.") \
    X(NO_SCREEN_UPDATES, INFO, "The screen's updates are not known", \
      "They are counted only on a real screen, while your session is the active one on its seat.") \
    /* What else a capture lacks */ \
    X(KEY_TIMES_LEFT_OUT, INFO, "The export leaves out each frame's input latency, because that would show when you pressed keys", \
      "Add --with-names for a file that you keep to yourself. `gfxmon report` has the distribution either way.") \
    X(STARTED_LATE, INFO, "Recording began after the program's start, so its first frames or calls may be missing", \
      "Run it again, or use `gfxmon run`. Auto-detect is late the first time that it meets a Vulkan driver or layer, and for a program that was already running when gfxmond started or auto-detect was turned on.") \
    X(EVENTS_LOST, WARNING, "Events were lost", \
      "The gaps are marked and count as no frame time. The usual cause is a recorder that cannot keep up: check that the disk is not overloaded and that gfxmon-record was not stopped.") \
    X(STACKS_LOST, WARNING, "Stacks are missing, so some stutters and hot spots go unexplained", \
      "No frame is lost. If gfxmon-unwind could not start or has ended, `gfxmon log` says why. Otherwise it could not keep up with the program.") \
    X(FRAMES_ONLY, INFO, "The program has a capability that you lack, so its frames and scheduler times are recorded, but not its stacks or compute calls", \
      "To see the functions behind its stutters, start it without the capability (`getcap FILE` shows it), or use `sudo gfxmon attach PID`.") \
    X(JVM_UNREADABLE, WARNING, "The Java VM cannot be read, so its native code is profiled and its Java methods have no names", \
      "Use a 64-bit HotSpot VM, such as any build of OpenJDK 8 or later. If this is one, report it as a bug, with the output of `java -version`.") \
    X(RUNTIME_UNREADABLE, WARNING, "This build of the script runtime cannot be read, so its native code is profiled and the script's functions have no names", \
      "Use a 64-bit build of a version that docs/runtimes.md lists. If this is one, report it as a bug, with the version and where the build came from.") \
    X(SCRIPT_UNNAMED, INFO, "The program's script or managed code has no function names", \
      "The causes and times are right all the same. To get the names, do what the message says and record again.") \
    X(GC_NOT_MEASURED, INFO, "The Java VM's counts of its garbage collections cannot be read, so the report has no total of them", \
      "Use a build of OpenJDK whose libjvm.so has its symbols, as Debian's and Temurin's do. With the Serial, Parallel or G1 collector it is enough to leave out -XX:-UsePerfData.") \
    X(ITT_INACTIVE, INFO, "ITT is present but inactive, so the frames and tasks that the program annotates are not seen", \
      "Start it with `gfxmon run`, or from a shell after `eval \"$(gfxmon env)\"`, which sets INTEL_LIBITTNOTIFY64. In a sandbox or a container, the file that this variable names must be visible.") \
    X(ITT_NOT_CALLED, WARNING, "The program has ITT, but annotated nothing in an enabled domain", \
      "Check that the annotated code was reached, and that the domain's `flags` are not 0. The ITT calls of a 32-bit program are not seen.") \
    X(ITT_DOMAIN_DISABLED, WARNING, "An ITT domain was never enabled, so none of its frames or tasks are seen", \
      "Set the domain's `flags` to 1 before the calls that you want recorded.") \
    X(ITT_FRAME_NOT_ENDED, WARNING, "An ITT frame was begun and not ended, so it is not counted", \
      "Call __itt_frame_end_v3() on every path, with the same domain and the same id as the begin. Frames that overlap, as on several threads, need ids that differ.") \
    X(ITT_FRAME_NOT_BEGUN, WARNING, "An ITT frame was ended without having been begun, so it is not counted", \
      "Call __itt_frame_begin_v3() first, with the same domain and the same id as the end. For a frame that is submitted, take both times from __itt_get_timestamp().") \
    X(ITT_TASK_NOT_ENDED, INFO, "An ITT task was begun and not ended, so it is not shown", \
      "End each task before the program does, in a domain that is still enabled. A nested one ends on the thread that began it.") \
    X(ITT_PAUSED, WARNING, "The program had paused ITT, and annotated no frame or task outside that time", \
      "Call __itt_resume() before the part that is to be recorded. Nothing undoes __itt_detach().") \
    X(ITT_THINNED, INFO, "Some ITT tasks and counter values are left out, because there were over 20,000 a second", \
      "Every frame and every task of a millisecond or more is recorded. To see everything, annotate fewer tasks, or disable some domains.") \
    X(CALLS_BACKED_OFF, INFO, "The program made too many compute calls to watch cheaply, so auto-detect removed its probes for 10 s at a time, and the counts are too low", \
      "The limit is 10,000 a second, or less with some drivers. To count every call, for a few microseconds each, use `gfxmon attach PID` or `gfxmon run`.") \
    X(NO_RETURN_PROBES, INFO, "Calls are recorded without their results and durations, because a probe on their return could crash the program", \
      "This cannot be changed. Kernels are still timed on PoCL, and on any OpenCL driver under `gfxmon run`.") \
    X(CALL_UNPROBED, WARNING, "A compute function cannot be probed, so its calls are not counted", \
      "Turn off the tool that hooks it or has a breakpoint on it. Compute calls are seen only in 64-bit programs.") \
    X(KERNEL_NAMES_UNKNOWN, INFO, "Some kernels have a number for a name, because gfxmon did not see them being created", \
      "Start the program with `gfxmon run`.") \
    X(SOURCE_NOT_RECORDED, INFO, "A program's source is not in the capture, because it could not be read whole", \
      "The limit is 2 MiB in at most 2,048 strings. `gfxmon kernel FILE` analyses the file itself.") \
    X(DISPATCHES_UNSEEN, INFO, "Some command buffers were recorded while gfxmon had no probes in the program, so their dispatches are not counted", \
      "Restart the program, preferably with `gfxmon run`. Its submits are counted either way.") \
    X(VULKAN_CALLS_ENDED, INFO, "The program began to present, so from then on its frames are recorded and its Vulkan calls are not", \
      "To see all of its dispatches, run the part that computes without a window.") \
    X(NO_CALLS, INFO, "The capture has no compute call that matches", \
      "Auto-detect keeps totals only: `gfxmon attach` and `gfxmon run` record each call of OpenCL, CUDA and Vulkan compute. If you gave a search pattern or a time range, widen it.") \
    X(FRAMES_TOO_SHORT, INFO, "Frames are shorter than the 2 ms between samples, so many have no sample of their own", \
      "Go by the hot spots of all the domain's frames together, or annotate a larger piece of work as one frame.") \
    X(NO_SUCH_DOMAIN, ERROR, "The capture has no such frame domain", \
      "`gfxmon hotspots CAPTURE --by domain` lists them, and `gfxmon report CAPTURE` says why one is missing.") \
    X(NO_SAMPLES, INFO, "There is no sample of a running thread here", \
      "Choose a time and a thread in which the program was busy. Auto-detect samples only frames that are late; `gfxmon attach` and `gfxmon run` sample all the time.") \
    X(NO_WAITS, ERROR, "The capture does not say where its threads waited", \
      "Record the program with `gfxmon run` or `gfxmon attach`. Without --wall, `gfxmon hotspots` shows the CPU time that this capture has.") \
    X(NO_SUCH_FRAME, ERROR, "The capture has no such frame", \
      "Frames are numbered from 0. Without --domain, the number refers to the surface with the most frames, and its first frame has no duration.") \
    X(COUNTER_UNAVAILABLE, WARNING, "This machine lacks a counter that was asked for", \
      "Most virtual machines have no hardware counters: turn on the virtual PMU, or run on the hardware itself. Hot spots by CPU time need no counter.") \
    X(GPU_UNREADABLE, INFO, "The program has a GPU open whose load and memory could not be read", \
      "Open drivers report them from Linux 5.19 on. For NVIDIA's driver, install libnvidia-ml.so.1, which comes with its utilities.") \
    X(GPU_PARTLY_READ, INFO, "Auto-detect leaves out GPU readings that could make the program stutter", \
      "`gfxmon run` and `gfxmon attach` take all readings, every second.") \
    X(DETAIL_FOLDED, INFO, "The capture has reached its size limit, so its oldest detail is folded into totals per minute", \
      "`gfxmon export CAPTURE --format minutes` lists those. To keep the detail for longer, raise MaxSizePerCapture in the daemon's configuration.") \
    X(NO_MINUTES, INFO, "There are no totals per minute, because none of this capture's detail was folded into them", \
      "Export the formats `frames` or `kernels` instead. Totals per minute only replace the oldest detail of a capture that has reached MaxSizePerCapture.") \
    X(RECORDER_DIED, ERROR, "The recorder ended before it had finished the capture", \
      "The capture holds all but its last two seconds, and recording continues in a new one. If nobody killed the gfxmon-record process, report this as a bug.") \
    X(DAEMON_LOST, ERROR, "gfxmond ended abruptly while it was recording", \
      "The capture is whole up to that moment. When gfxmond is back, recording continues in a new one.") \
    X(CAPTURE_UNWRITABLE, ERROR, "The capture could not be written", \
      "Check the free space and the permissions of the capture directory, which `gfxmon status` names. A recording that is under way continues in a new capture when there is room again.") \
    X(DISK_LIMIT, ERROR, "Your captures have reached their size limit", \
      "All your remaining captures are pinned, named or being recorded. Delete some with `gfxmon rm`, remove some pins or names, or raise MaxSizePerUser in the daemon's configuration.") \
    X(CAPTURES_DELETED, INFO, "Old captures were deleted", \
      "Nothing. `gfxmon history` still has their figures, and `gfxmon pin` keeps a capture. The limits are MaxSizePerUser and MaxAge in the daemon's configuration.") \
    /* Choosing a process */ \
    X(NO_SUCH_PROCESS, ERROR, "No process has this id", \
      "Check the id with `pgrep -a NAME`, or attach by name.") \
    X(KERNEL_THREAD, ERROR, "This is a kernel thread, which runs no program", \
      "Check the id with `pgrep -a NAME`, or attach by name.") \
    X(ZOMBIE_PROCESS, ERROR, "The process has already ended, and is a zombie until its parent collects it", \
      "Start the program again and attach to the new process.") \
    X(THREAD_ID, ERROR, "This id belongs to a thread, not to a process", \
      "Use the id of its process: all threads are recorded together.") \
    X(NAME_NOT_FOUND, ERROR, "None of your processes has this name", \
      "Check the spelling, or find its id with `pgrep -a` and a part of the name.") \
    X(NAME_AMBIGUOUS, ERROR, "Several processes have this name", \
      "Choose one of them by its id.") \
    X(ENDED_DURING_ATTACH, ERROR, "The process ended while gfxmon was attaching to it", \
      "Start the program again. One that draws for only a few milliseconds can be missed, above all on a driver that is new to gfxmon.") \
    X(INPUT_NOT_YOURS, ERROR, "Input latency is measured only in your own programs, and not in protected ones", \
      "Leave out --input-latency, or run gfxmon as the user whose program it is, without sudo.") \
    X(NOT_YOUR_PROCESS, ERROR, "The process belongs to another user", \
      "Attach as that user or with sudo, or have an administrator allow the polkit action org.gfxmon.attach-any.") \
    X(PROCESS_PROTECTED, WARNING, "The process runs with more rights than its user, or has forbidden debugging", \
      "Attaching to it needs an administrator: `gfxmon attach PID` asks polkit for their password, and `sudo gfxmon attach PID` works too.") \
    X(OUTSIDE_TREE, ERROR, "The process is outside the tree that this daemon is limited to", \
      "Use a daemon that was started without --only-tree, or with an ancestor of this process.") \
    X(ALREADY_ATTACHED, ERROR, "The process is already being recorded by `attach` or `run`", \
      "Read its capture with `gfxmon report`, or end that first with `gfxmon detach PID`.") \
    X(NOT_ATTACHED, ERROR, "You are not recording this process", \
      "`gfxmon ps` shows which programs are being recorded.") \
    X(TOO_MANY_PROGRAMS, ERROR, "Too many programs are being watched at once", \
      "Detach from some, or close them, then attach to this one.") \
    /* Placing probes */ \
    X(REMOTE_LIBRARY, ERROR, "A graphics or compute library lies on FUSE or a network file system, where a probe could stall the machine", \
      "Install the library on a local disk, or set AllowRemoteFiles in the daemon's configuration.") \
    X(LIBRARY_UNREADABLE, ERROR, "A graphics library could not be read as a library for x86-64 or i386", \
      "Reinstall the library, and check that root may read it.") \
    X(FUNCTION_NOT_FOUND, ERROR, "A graphics library lacks a function that gfxmon needs", \
      "Report this as a bug, with the library's name and version.") \
    X(NO_PRESENT_FUNCTION, ERROR, "The program has a driver loaded, but no function that presents frames could be found by name", \
      "If it links OpenGL, EGL or Vulkan statically, use a build that is not stripped or that exports those functions.") \
    X(NO_OPENCL_LOADER, ERROR, "The program has an OpenCL driver loaded, but no libOpenCL to see its calls in", \
      "Link it to the shared libOpenCL.so.1, and not to the driver or to a static loader.") \
    X(LIBRARY_CHANGED, ERROR, "A graphics library was overwritten while it had probes", \
      "Start the program again once all programs that use the old library have ended. Replace libraries by renaming, as package managers do.") \
    X(FUNCTION_HOOKED, WARNING, "A hook or a breakpoint has changed the first bytes of a probed function", \
      "gfxmon's probe lies behind those bytes, and sees each call that is passed on. If frames are missing, turn off the overlay or tool that hooks the function.") \
    X(PROBE_CONFLICT, ERROR, "A hook has taken the place of a probe, so the frames through that function are not seen", \
      "Turn off the overlay, injector or mod that hooks the function, and start the program again.") \
    X(DEBUGGER_ATTACHED, WARNING, "A debugger is attached to the program", \
      "Its pauses may count as frame time, and it sees each probe as an int3 instruction. Detach one of the two before you step through a probed function.") \
    X(TOO_MANY_PROBES, ERROR, "The program has loaded too many copies of the graphics libraries", \
      "Frames through the later copies are not recorded. If a real program does this, report it as a bug.") \
    X(PROBE_REFUSED, ERROR, "The kernel refused a probe", \
      "Check that the kernel has CONFIG_UPROBE_EVENTS, and that no security module denies gfxmond perf events or BPF.") \
    X(HELPER_FAILED, ERROR, "One of the daemon's helper programs failed", \
      "Check that gfxmon-inspect, gfxmon-record, gfxmon-unwind and gfxmon-digest are installed beside gfxmond, from the same build.") \
    X(OUT_OF_RESOURCES, ERROR, "The system is out of memory, processes or file descriptors", \
      "Close other programs, or raise the limit that was reached, and try again.") \
    /* The daemon */ \
    X(DAEMON_STARTED, INFO, "gfxmond started", \
      "Nothing. `gfxmon status` shows its state.") \
    X(DAEMON_STOPPED, INFO, "gfxmond was told to stop", \
      "When it is back, it continues to record each program that still runs, in a new capture.") \
    X(CONFIG_RELOADED, INFO, "gfxmond read its configuration again", \
      "Nothing. It applies to the programs that are running too.") \
    X(NOT_PRIVILEGED, ERROR, "This needs root", \
      "Run the command again with sudo.") \
    X(MISSING_CAPABILITY, ERROR, "gfxmond runs as root, but lacks a capability", \
      "Grant it in the service's CapabilityBoundingSet or with the container's --cap-add. A rootless container cannot have it: run gfxmond on the host.") \
    X(KERNEL_LOCKDOWN, ERROR, "Kernel lockdown forbids gfxmond's probes", \
      "Boot with lockdown=integrity instead of lockdown=confidentiality. Secure Boot can stay on.") \
    X(DENIED_BY_POLICY, ERROR, "A security module or a seccomp filter denied gfxmond something that it needs", \
      "Look for the denial with `journalctl -g denied`, and allow gfxmond the bpf and perf_event_open system calls in the SELinux, AppArmor or seccomp policy.") \
    X(NO_BTF, ERROR, "The kernel does not describe its types (BTF)", \
      "Use a kernel with CONFIG_DEBUG_INFO_BTF, as all large distributions ship. In a container, let it see /sys/kernel/btf.") \
    X(NO_UPROBES, ERROR, "The kernel has no working uprobes", \
      "Use a kernel with CONFIG_UPROBE_EVENTS. In a container, let it see /sys/bus/event_source.") \
    X(KERNEL_UNSUPPORTED, ERROR, "The kernel lacks something that gfxmond needs", \
      "Use Linux 6.1 or later with CONFIG_BPF_SYSCALL, CONFIG_BPF_EVENTS and CONFIG_PERF_EVENTS.") \
    X(CPU_NOT_COVERED, ERROR, "gfxmond does not see what happens on a CPU, so it can miss programs and samples", \
      "It keeps trying. If the problem persists, restart it with `systemctl restart gfxmond`.") \
    X(BAD_CONFIG, ERROR, "The configuration cannot be used", \
      "Correct the file. gfxmond(8) and gfxmon-agent(1) list the keys and their values.") \
    X(SETTING_NOT_SAVED, ERROR, "The setting could not be saved, so it was not changed", \
      "Check the free space and the permissions of the daemon's state directory, and try again.") \
    X(DIRECTORY_UNUSABLE, ERROR, "gfxmond cannot write to its state or log directory", \
      "Check the free space and the permissions, or name another with --state-dir or --log-dir.") \
    X(BUS_UNAVAILABLE, ERROR, "There is no connection to the system bus", \
      "Start dbus, or correct DBUS_SYSTEM_BUS_ADDRESS. `gfxmon run` and `gfxmon attach` work without a bus.") \
    X(BUS_NAME_REFUSED, ERROR, "gfxmond could not take the name org.gfxmon.Monitor1", \
      "Stop the gfxmond that has it. If there is none, copy org.gfxmon.Monitor1.conf to /etc/dbus-1/system.d.") \
    X(LOG_FLOOD, WARNING, "Log entries came too fast, and some were dropped", \
      "Find the program that keeps starting or the script that keeps failing in the entries before this one.") \
    X(BAD_REQUEST, ERROR, "The daemon did not understand a request", \
      "Check the call against the introspection data of org.gfxmon.Monitor1.") \
    X(TOO_MANY_REQUESTS, ERROR, "Too many of your requests or connections are open at once", \
      "Wait for the replies before you send more.") \
    /* Analysing kernels */ \
    X(SOURCE_UNREADABLE, ERROR, "The kernels' source cannot be read", \
      "Name a file of OpenCL C, of at most 16 MiB, that you may read.") \
    X(COMPILER_MISSING, ERROR, "A compiler or a part of one is missing", \
      "Install the package that the message names; the name is Debian 12's. On other systems, set GFXMON_CLANG to the clang to use, and ROCM_PATH to the place of its device library.") \
    X(UNKNOWN_TARGET, ERROR, "The compilers do not have this target", \
      "Name an AMD GPU such as gfx1030, or an NVIDIA GPU such as sm_86. A newer GPU needs a newer compiler.") \
    X(COMPILE_FAILED, ERROR, "The kernels do not compile", \
      "See the compiler's messages above. Give what the host program passes to clBuildProgram() with -D, -I and --build-option.") \
    X(NO_SUCH_KERNEL, ERROR, "The capture has no kernel of this name, or has several", \
      "Name it as `gfxmon report` lists it, or by its number there.") \
    X(NO_CODE, ERROR, "The capture does not have this code of the kernel", \
      "Source is recorded for OpenCL programs that are built from it under `gfxmon run` or after `gfxmon attach`, and machine code for kernels that run on PoCL's CPU device. A program that loads a cached binary has no source: for PyOpenCL, add `--env PYOPENCL_NO_CACHE=1`.") \
    X(NO_KERNELS, ERROR, "The source has no kernel", \
      "Check that it has a function marked __kernel, and that no #if leaves it out because a -D is missing.") \
    /* The command line */ \
    X(DAEMON_NOT_RUNNING, ERROR, "gfxmond is not running", \
      "Start it with `sudo gfxmond`. In a terminal, `gfxmon run` and `gfxmon attach` work without it.") \
    X(DAEMON_NO_ANSWER, ERROR, "gfxmond did not answer", \
      "Check that it is still running and not stopped, and read its last entries with `gfxmon log`.") \
    X(VERSION_MISMATCH, WARNING, "gfxmond and gfxmon are of different versions", \
      "Restart gfxmond after an update, and check that only one copy of gfxmon is installed.") \
    X(DISK_SPACE_LOW, WARNING, "There is little room left for captures", \
      "Free some space on that file system, or delete captures with `gfxmon rm`.") \
    X(NO_TRAY, WARNING, "This session has no tray to show an icon in", \
      "Recording works without one. Add a status notifier to your panel; on GNOME, that is the AppIndicator extension.") \
    X(NOT_INSTALLED, ERROR, "One of gfxmon's programs is missing or does not work", \
      "Install gfxmon, gfxmon-agent and gfxmon-panel in one directory, from the same build.") \
    X(NO_SESSION, ERROR, "There is no desktop session to show anything in", \
      "Start it from your desktop, where DBUS_SESSION_BUS_ADDRESS and a display are set. Elsewhere, use the gfxmon command.") \
    X(IGNORE_LIST_FULL, ERROR, "Your ignore list is full", \
      "Remove some names with `gfxmon unignore`, or let one pattern with * stand for several.") \
    X(NOT_IGNORED, ERROR, "The name is not on the ignore list", \
      "`gfxmon ignore` shows the list, and `gfxmon doctor PID` says why a program is not recorded.") \
    X(ELEVATION_FAILED, ERROR, "A private gfxmond could not be started as root", \
      "See the message above, if any. You need the right to use sudo; without it, ask an administrator to start gfxmond.") \
    X(PROGRAM_NOT_STARTED, ERROR, "The program could not be started", \
      "Check its path, its arguments, its permissions and its directory.") \
    X(PROGRAM_NOT_FOUND, ERROR, "The program does not exist", \
      "Check the spelling, install it, or give its path. If you gave a directory or a PATH for the program, gfxmon looks for it there.") \
    X(DIRECTORY_NOT_FOUND, ERROR, "The directory to start the program in does not exist", \
      "Name an existing directory. A relative path counts from where you run gfxmon.") \
    X(INTERPRETER_NOT_FOUND, ERROR, "The program is a script whose interpreter is missing", \
      "Install the interpreter, or correct the #! line at the top of the script.") \
    X(SCRIPT_HAS_CRLF, ERROR, "The script has Windows line ends (CRLF), so the interpreter in its #! line is not found", \
      "Save it with LF line ends, or convert it with `dos2unix FILE`.") \
    X(LOADER_NOT_FOUND, ERROR, "The program exists, but the loader that it was built for is missing", \
      "For a 32-bit program, install the 32-bit C library (libc6:i386 on Debian). Otherwise install the package that has this loader, or use a build for your distribution.") \
    X(NOT_EXECUTABLE, ERROR, "The file is not executable", \
      "If it is the program, allow that with `chmod +x FILE`, and check that its file system is not mounted noexec.") \
    X(WINDOWS_PROGRAM, ERROR, "This is a Windows program, which Linux cannot start by itself", \
      "Start it through Wine: `gfxmon run -- wine GAME.exe`.") \
    X(ENV_FILE_UNREADABLE, ERROR, "The file given with --env-file cannot be opened", \
      "Check its path and its permissions. A relative path counts from where you run gfxmon, not from --cwd.") \
    X(BAD_ENV_FILE, ERROR, "The variables for the program cannot be used", \
      "Correct them. A file has one NAME=VALUE a line, in UTF-8; gfxmon(1) has the rules.") \
    X(NO_SUCH_CAPTURE, ERROR, "There is no such capture", \
      "`gfxmon list` shows your captures, and `gfxmon log` says why a program has none.") \
    X(CAPTURE_AMBIGUOUS, ERROR, "This name stands for more than one capture", \
      "Give the id that `gfxmon list` shows, or a path with a slash in it, such as ./NAME. `gfxmon rm --force` takes the one that `gfxmon report` shows.") \
    X(CAPTURE_PINNED, ERROR, "The capture is pinned", \
      "Use `gfxmon unpin` first, or `gfxmon rm --force`.") \
    X(LAST_CAPTURE_MISSING, ERROR, "The last recording has left no capture", \
      "`gfxmon log` says why. To use an earlier capture, give its id or its program's name.") \
    X(EMPTY_PART, ERROR, "The capture has nothing in the chosen time", \
      "--from and --to count seconds from the capture's start, and --warmup from its first frame or launch. `gfxmon report CAPTURE` gives its length.") \
    X(TOTALS_NOT_CUT, INFO, "The compute figures are of the whole capture, because auto-detect keeps only their totals", \
      "Record the program with `gfxmon attach` or `gfxmon run`.") \
    X(NOT_COMPARABLE, ERROR, "A run cannot be judged, so it does not pass", \
      "Each run must have been recorded whole, without lost events, and needs 100 frame times, or for kernel-time 10 timed launches. Record it again or for longer, give several runs a side, leave loading out with --warmup, or choose another --metric.") \
    X(NOTHING_TO_MARK, ERROR, "No capture has taken the mark", \
      "`gfxmon ps` shows which programs are being recorded. A capture holds at most 1,000 marks.") \
    X(NO_HISTORY, INFO, "There is no run in the history", \
      "A run is added when its capture is finished. `gfxmon history` lists the programs that have some.") \
    X(HISTORY_UNUSABLE, ERROR, "The history cannot be used", \
      "Check the free space and the permissions. If the file is damaged, delete it: the runs whose captures you still have come back. `gfxmon rm --force` deletes a capture without keeping its run.") \
    X(METRICS_UNWRITABLE, ERROR, "The file of metrics could not be written", \
      "Check that the directory of TextFile in the daemon's configuration exists, and has room.") \
    X(NO_APPLICATION, ERROR, "No application has opened the file", \
      "Install one for its type, such as LibreOffice Calc for CSV or Firefox for HTML, or choose one in your desktop's settings.") \
    X(BAD_PATTERN, ERROR, "This is not a valid regular expression", \
      "Write it as for `grep -E`, with a backslash before a bracket that stands for itself.") \
    X(NOT_A_CAPTURE, ERROR, "The file is not a gfxmon capture", \
      "Name a file that gfxmon wrote, such as one from `gfxmon list` or from -o. A log of MangoHud or PresentMon becomes a capture with `gfxmon import FILE`.") \
    X(CAPTURE_UNREADABLE, ERROR, "The capture cannot be read", \
      "Check its permissions. If it was copied or downloaded, copy it again once its recording has ended.") \
    X(CAPTURE_TOO_NEW, ERROR, "The capture was written by a later version of gfxmon", \
      "Update gfxmon.") \
    X(CAPTURE_IN_USE, ERROR, "The capture is still being recorded", \
      "End the recording first with `gfxmon detach PID`.") \
    X(CAPTURE_UNCHANGED, ERROR, "The capture could not be changed, and is as it was", \
      "The file must be your own and writable, and its folder must be writable and have room for a second copy. Otherwise copy it elsewhere, and give the path of the copy.") \
    X(NO_ADDRESSES, ERROR, "The capture has no addresses that a debug file could name", \
      "Record the program again with `gfxmon run`. A capture from gfxmon 0.1.0 has format 1, which lacks the addresses of calls and the whole build ids, so no debug file can be matched with it safely.") \
    X(SYMBOLS_UNREADABLE, ERROR, "The folder or file given with --symbols cannot be opened", \
      "Check its path and its permissions.") \
    X(NO_BUILD_ID, WARNING, "A module has no build id, so no debug file can be matched with it", \
      "Link it with -Wl,--build-id, or with /DEBUG for Microsoft's linker and lld-link, and record again. A file that gfxmon could not read while it recorded has no id either.") \
    X(NO_DEBUG_FILE, WARNING, "No debug file was found", \
      "Give --symbols a folder that has the unstripped file, its debug file or its PDB. For a distribution's file, install its debug package or use --debuginfod.") \
    X(DEBUG_FILE_OF_OTHER_BUILD, WARNING, "The debug file is of another build, and was not used", \
      "Give --symbols the debug files that were made with the build that was recorded. `readelf -n FILE` shows a file's build id. Building again usually gives another id.") \
    X(DEBUG_FILE_UNUSABLE, WARNING, "A debug file cannot be used, or only in part", \
      "Copy it again, with any dwz file that belongs to it. If its sections are compressed with zstd, which an old libdw cannot read, use `objcopy --decompress-debug-sections`.") \
    X(DEBUGINFOD_UNAVAILABLE, ERROR, "No debuginfod server could be asked", \
      "Install libdebuginfod, and set DEBUGINFOD_URLS to the address of a server that you can reach. With DEBUGINFOD_VERBOSE=1, the library prints what it tries.") \
    X(IMPORTED, INFO, "This capture was made from a log, so it has only the times that were logged, and the causes of its stutters are unknown", \
      "To see causes, hot spots and the use of CPU, GPU and memory, record the program with gfxmon.") \
    X(IMPORT_SAMPLED, WARNING, "The log has only periodic samples instead of every frame, so its figures are estimates and most stutters are missing", \
      "Log again with log_interval=0 in MangoHud's configuration, or without PresentMon's --exclude_dropped.") \
    X(IMPORT_INCOMPLETE, INFO, "Some of the log is not in the capture", \
      "The figures cover the rows that were imported. If the file was cut short or edited, import it as the logger wrote it.") \
    X(IMPORT_MALFORMED, ERROR, "The log cannot be understood", \
      "Import the file as the logger wrote it, or correct that line. A spreadsheet that is to save a log must open it with a point as the decimal mark.") \
    X(IMPORT_NO_FRAMES, ERROR, "The file has no frame times to import", \
      "Name a log of MangoHud or PresentMon that has a row for each frame.") \
    X(IMPORT_TOO_LARGE, ERROR, "The log is too large", \
      "The limits are 4 GiB, 20 million lines, 64 KiB a line and 256 swap chains. Log for less time, or one program only, or split the file and give each part the lines above the first frame.") \
    X(FILE_UNWRITABLE, ERROR, "A file could not be written or deleted", \
      "Check its directory, the permissions and the free space.") \
    X(FILE_IN_THE_WAY, ERROR, "The output would overwrite a file that gfxmon does not replace", \
      "Choose another name, or delete that file yourself. gfxmon replaces only an empty file or one of the kind that it is writing, and never one among its own captures.") \
    X(LOG_UNREADABLE, ERROR, "The MonitorLog cannot be read", \
      "Check the permissions of the file and of the directories above it.") \
    X(UNKNOWN_CODE, ERROR, "There is no such reason code", \
      "`gfxmon explain` without an argument lists them all.") \
    /* The debug log */ \
    X(STATE_CHANGED, DEBUG, "A watch changed its state", \
      "Nothing. gfxmond logs this only with `--debug`, or with Debug=yes in its configuration.") \
    X(DECISION_MADE, DEBUG, "gfxmond made a decision about the process", \
      "Nothing. gfxmond logs this only with `--debug`, or with Debug=yes in its configuration.")
/* clang-format on */
