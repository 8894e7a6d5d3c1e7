gfxmon(1)

# NAME

gfxmon - record and report the frames and kernels of 3D and compute programs

# SYNOPSIS

*gfxmon* _command_ [*--json*] [_option_...]

# COMMANDS

_capture_ is, in this order, a path with a slash, an id, *last*, a capture's file
in the working directory, a name that you gave it, or a program's name or pid,
which means its newest capture. One that is named by a path with a slash is read
without a daemon.

*last* is the capture that was recorded or imported most recently; of those of one
*run*, the one with most frames and launches. If that cannot be read, or the last
recording was discarded or could not start, *last* fails. It only warns if that
recording began while the capture before it was still being made.

*status*
	Show the daemon's state, and where your captures and log are.

*ps*
	List your programs that have a graphics or compute driver loaded.

*top* [*-n* _count_]
	The same once a second, with a sparkline of frame times, until *q* or for
	_count_ times.

*auto* [*on*|*off*]
	Show or switch auto-detect for your programs.

*ignore* [_name_], *unignore* _name_
	Keep auto-detect off your programs of that name, undo that, or show the list.
	_name_ is a shell pattern, a Steam app id or a Flatpak id.

*reload*
	Have the daemon read its configuration again. This takes root.

*attach* _pid_|_name_ [*--duration* _seconds_] [*--background*] [*--force*] [*--counters* _list_] [*-o* _file_]
	Record a running process until it ends, the time is up or Ctrl-C, then print
	the report. *--background* returns once recording has begun. *-o* copies the
	capture to _file_. *--force* attaches in spite of anti-cheat. *--counters*
	also samples by any of *cycles*, *instructions*, *cache-misses*,
	*branch-misses* and *page-faults*, with commas between them, or by *all*.

*detach* _pid_|_name_
	Finish its capture and remove its probes.

*run* [*-o* _file_] [*--env* _name_=_value_]... [*--env-file* _file_]... [*--cwd* _directory_] [*--counters* _list_] *--* _program_...
	Start a program, record it and its children, and exit with its status. It is
	looked for from the directory of *--cwd*, and in the *PATH* that it gets. Of
	several settings of a variable, the last counts.

	If it ends and leaves processes behind, they are recorded for as long as one
	draws. They are left alone after 30 seconds without that, or after 3 if
	something has drawn already and none of them has a driver loaded.

	The file of *--env-file* is UTF-8, of at most 64 KiB, with one _name_=_value_
	a line. It may have *export* before a name, blanks around the *=*, a value in
	single or double quotes, and comments that begin with *#* at the start of a
	line or after a blank. Nothing is expanded: a value that a shell would read
	differently, such as *$HOME*, is refused unless it is in single quotes.

*env*
	Print the variables that make programs load gfxmon's ITT collector, for
	*eval "$(gfxmon env)"*. *run* sets them by itself, unless *--env* does.

*list*
	List your captures.

*mark* _text_
	Put a labelled moment into each of your captures that is being recorded.

*report* _capture_ [*--html* _file_] [*--with-names*] [*--from* _seconds_] [*--to* _seconds_]
	Show frames, frame rates, percentiles and a histogram for each surface and
	frame domain; the stutters by cause; the pauses; and what sets the pace. Of
	a compute program, show its kernels, transfers, calls and contexts, and advice.

	*--html* writes a page that opens offline instead, to standard output for *-*.
	*--from* and *--to* count from the capture's start.

*compare* _capture_... [*vs* _capture_...]... [*--metric* *average*|*p99*|*stutters*|*kernel-time*]... [*--warmup* _seconds_] [*--fail-if-slower* _percent_]
	Show runs side by side, what differed in their machines and builds, and
	whether they differ from the first beyond noise. *vs* parts sides of several
	runs. *--warmup* leaves out the time after each run's first frame or launch.
	*--html*, *--with-names*, *--from* and *--to* are as for *report*.

	*--fail-if-slower* exits with 3 if a side is worse than the first by over
	_percent_ and beyond noise in any *--metric*, or if it crashes, hangs or has
	launches that fail. With no *--metric* it also does so for new hitches, and for
	far more CPU or wall time. It exits with 1 if a run was not recorded whole or
	has too little to judge by.

*history* [_name_] [*--forget*]
	List a program's runs with each change of driver, kernel or build, or the
	last run of each program. *--forget* deletes the runs whose captures are gone.
	Programs of one name are listed apart, each with its Steam app id, Flatpak id
	or path, which can stand for _name_ too.

*hotspots* _capture_ [*--by* *function*|*module*|*thread*|*domain*|*frame*] [*-n* _count_] [*--top-down*|*--bottom-up*]
	Show where the CPU time went, as a list, or as a tree of calls or of callers.

	*--from* _seconds_ and *--to* _seconds_ choose a time, *--frame* _n_ one frame,
	and *--thread* _name_ the threads with that name, pattern or id. *--slow* sets
	the slow frames against the normal ones, and *--fast* chooses those.
	*--domain* _name_ chooses the frames of the ITT domain with that name or
	pattern. *--counter* _name_ weighs by one of the counters that it was recorded
	with.

*trace* _capture_ [*--grep* _regex_] [*-i*] [*--kernels*] [*--transfers*] [*--failed*] [*-n* _count_]
	List the compute calls, with their arguments, results and times. _regex_ is an
	extended regular expression, and *-i* ignores letter case. The next three
	options choose the calls that fit any of them.

*export* _capture_ *--format* _format_ [*-o* _file_] [*--with-names*] [*--from* _seconds_] [*--to* _seconds_]
	*frames* and *kernels* are CSV of every frame or launch, *minutes* of the
	totals that a long capture has in place of its oldest detail, *folded* is the
	samples for a flame graph, *mangohud* and *presentmon* are those tools' logs,
	*chrome* is a trace for Perfetto, and *html* is the report.

*import* _file_
	Add a capture, or a log of MangoHud or PresentMon, to your captures.

*name* _capture_ _text_
	Name a capture, which also keeps it from being deleted to make room. An empty
	_text_ takes the name away.

*pin* _capture_..., *unpin* _capture_...
	Keep captures from being deleted to make room, or undo that.

*rm* _capture_... [*--force*]
	Delete captures, and print each one. Their runs stay in the history. Nothing is
	deleted if a word fits no capture or several, if a capture is pinned or still
	being recorded, or if the history cannot take its run.

	*--force* takes the capture that *report* would show, heeds no pin, and deletes
	even if the run is then lost.

*reset* [*--yes*]
	Remove your captures, pinned ones too, your history and log, your choices of
	*auto*, *ignore* and notifications, and what private daemons have kept. It
	lists these and asks first; without a terminal it takes *--yes*.

	It names what it could not remove, and then exits with 1: a capture that is
	being recorded, and without a daemon your choices of *auto* and *ignore*.
	Files that you wrote with *-o* elsewhere stay, as do your entries in root's
	log and in the journal.

*kernel* _file_ [*-D* _name_[=_value_]]... [*-I* _directory_]... [*--build-option* _option_]... [*--target* _gpu_,...] [*--ir*] [*--assembly*]
	Compile OpenCL C for AMD GPUs such as *gfx1030* and NVIDIA GPUs such as
	*sm_86*, and show each kernel's registers, memory, occupancy and instructions.
	An _option_ is one of OpenCL's, and begins with *-cl-*.

*kernel* _capture_ [_kernel_] [*--source*] [_option_...]
	The same for a captured kernel, by its name or number. *--source* prints its
	source, and *--target cpu* the machine code that PoCL ran.

*log* [*--pid* _pid_] [*--follow*]
	Show your entries in the MonitorLog.

*explain* [_code_]
	Explain a reason code, or list them all.

*doctor* [_pid_|_name_] [*--bundle* _file_] [*--with-names*]
	Check the machine by trying, whether the daemon sees every CPU, and then each
	step from that program to its frames. Exit with 1 if a check fails. *--bundle*
	writes the checks, the system report and your last log entries to _file_, or
	to standard output for *-*.

*about* [*--with-names*]
	Describe the system, its GPUs and their drivers.

*metrics*
	Print the daemon's counters in Prometheus's text format.

*completion* *bash*|*zsh*|*fish*
	Print the script that completes gfxmon's words in that shell.

*--help*, *--version*

Where no daemon runs, *attach*, *run* and *doctor* start a private one through
*sudo*(8).

# OUTPUT FILES

*-o*, *--html* and *--bundle* write to a new file, a pipe or a device. They replace a
file only if it is empty or of the kind that they write: a capture, an export in the
same format, a page of gfxmon's, or a bundle. They never write into a directory in
which gfxmon keeps captures, nor over a pinned capture.

If a program fails to start or draws and launches nothing, *run* and *attach* leave a
good capture in the file of *-o* as it is, and fail.

# SHARING

Pages, exports, the bundle and the text of *about* are made to be passed on, so they
leave out:

- other programs: launchers, those that took the CPU, and in the bundle every program
  but the one that was checked;
- user names and home directories, also in paths such as _/media/NAME_;
- the _value_ of each *-D*_name_=_value_;
- in the bundle, the host name.

*--with-names* keeps all of these. Even then, the bundle has no path of a program that
is ignored or was run with auto-detect off. Captures themselves, and what *report*
and *compare* print as text or JSON, always have the names.

# EXIT STATUS

0 if it was done, 1 if it failed, with a reason code and a fix on standard error,
2 for wrong usage, and 3 if *compare* finds a regression.

# ENVIRONMENT

*DBUS_SYSTEM_BUS_ADDRESS*
	The bus on which the daemon is.

*GFXMON_CLANG*, *ROCM_PATH*
	For *kernel*: the compiler, by default *clang-15*, and the directory that has
	its _amdgcn/bitcode_.

*INTEL_LIBITTNOTIFY64*, *OPENCL_LAYERS*
	The ITT collector and the OpenCL layer. *run* sets the first, except for a
	Flatpak, a snap or Steam, and adds to the second.

*GFXMON_SHIM_WAIT_MS*, *GFXMON_SHIM_BEACON*
	How long those two wait for the daemon's probe, and a file that must be locked
	for them to wait at all.

*NO_COLOR*
	Unless it is empty, there is no colour on a terminal either.

*XDG_CONFIG_HOME*
	*reset* looks for the choice of notifications in _gfxmon_ there, by default in
	_~/.config_.

*XDG_STATE_HOME*
	Private daemons keep captures and log in _gfxmon_ there, by default in
	_~/.local/state_.

# SEE ALSO

*gfxmond*(8), *gfxmon-agent*(1), *gfxmon-panel*(1)
