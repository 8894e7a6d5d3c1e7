gfxmon(1)

# NAME

gfxmon - record and report the frames and kernels of 3D and compute programs

# SYNOPSIS

*gfxmon* _command_ [_option_...] [_argument_...]

*gfxmon --help*|*--version*

# DESCRIPTION

*gfxmon* asks *gfxmond*(8) to record programs, and reads the captures that result.
If no daemon is running, *run*, *attach* and *doctor* start a private one through
*sudo*(8).

Every command takes these options:

	*--json*
		Print JSON instead of text.
	*-h*, *--help*
		Show the command's options.

# RECORDING

*run* [*--*] _program_ [_argument_...]
	Start a program, record it and its children, and exit with its status.

	A child is recorded once it loads a driver or a Java VM, or uses ITT. The
	program itself is also profiled without those, from a tenth of a second after
	its start, unless it is a shell, has children, or is linked to draw.

	If the program leaves processes running, they are recorded for as long as one
	of them draws. *run* stops waiting after 30 seconds without drawing. It stops
	after 3 seconds if something has already drawn and no remaining process has a
	driver loaded.

	*-o*, *--output* _file_
		Also save the capture as _file_.
	*--env* _name_=_value_
		Set a variable for the program. The last setting of a variable wins.
	*--env-file* _file_
		Read variables from a UTF-8 file of up to 64 KiB, one _name_=_value_ per
		line. The file may use *export*, blanks around the *=*, quotes and *#*
		comments. Nothing is expanded: a value that a shell would change, such as
		*$HOME*, is refused unless it is in single quotes.
	*--cwd* _directory_
		Start the program in this directory. _program_ is looked up from there, in
		the *PATH* that it will get.
	*--counters* _list_
		Also sample by performance counters: *all*, or a comma-separated list of
		*cycles*, *instructions*, *cache-misses*, *branch-misses* and *page-faults*.
	*--input-latency*
		Measure the time from each key press to the next frame. The capture then
		shows when keys were pressed, but never which. Only for your own programs.

*attach* _pid_|_name_
	Record a running program until it ends or you press Ctrl-C, then print the
	report.

	*--duration* _seconds_
		Stop recording after this time.
	*--background*
		Return as soon as recording has started.
	*--force*
		Attach even if the program has anti-cheat.
	*-o*, *--output* _file_, *--counters* _list_, *--input-latency*
		As for *run*.

*detach* _pid_|_name_
	Stop recording a program, and remove its probes.

*mark* _text_
	Label this moment in each of your captures that is being recorded.

*env*
	Print the variables that make programs load gfxmon's ITT collector, for
	*eval "$(gfxmon env)"*. *run* sets them itself, unless *--env* does.

# ANALYSING

*report* _capture_
	Show the frame rates and frame times of each surface and frame domain, the
	stutters by cause, the pauses, and what limits the frame rate. For a compute
	program, show its kernels, transfers, calls and contexts, with advice.
	Every report opens with how the program ran, what cost the most, and one
	thing to do.

	*--brief*
		Print only those three lines.
	*--from* _seconds_, *--to* _seconds_
		Use only this range, counted from the start of the capture.
	*--html* _file_
		Write a page that opens offline, instead of text. *-* is standard output.
	*--with-names*
		Keep private names in the page. See *SHARING*.

*hotspots* _capture_
	Show where the program spent its CPU time. A view of frames counts only the
	threads that worked for them.

	*--wall*
		Show the time spent waiting as well as running, by the innermost function
		of the program's own code. Idle threads are left out.
	*--by* *function*|*module*|*thread*|*domain*|*frame*
		Group the samples. The default is by function.
	*-n*, *--count* _count_
		Show at most this many rows.
	*--top-down*, *--bottom-up*
		Show a tree of the functions that each function calls, or of its callers.
	*--from* _seconds_, *--to* _seconds_, *--frame* _n_
		Use only this range, or this frame.
	*--slow*, *--fast*
		Compare the slow frames with the normal ones, or use only the normal ones.
	*--domain* _name_
		Use the frames of the ITT domain with this name or pattern.
	*--thread* _name_
		Use only the threads with this name, pattern or id.
	*--all-threads*
		Also count idle threads, and those that did not work for the frames.
	*--counter* _name_
		Rank by a recorded performance counter instead of CPU time.

*symbolize* _capture_
	Add functions, inlined calls and source lines to a finished capture, from debug
	files of the builds that were recorded, and list what was found for each module.
	_/usr/lib/debug_ is always searched. The exit status is 1 if the program's own
	code still lacks names, and neither option has found a file for any module.

	*--symbols* _dir_
		Search this folder and those below it for ELF files, separate debug files,
		PDBs and MinGW's files, whatever their names. It can also be one file, and
		can be repeated.
	*--debuginfod*
		Ask the servers in *DEBUGINFOD_URLS* for the ELF debug files that are still
		missing. Without this, nothing is downloaded.

*trace* _capture_
	List the compute calls, with their arguments, results and times.

	*--grep* _regex_, *-i*, *--ignore-case*
		Show the calls that match an extended regular expression; with *-i*, in
		any letter case.
	*--kernels*, *--transfers*, *--failed*
		Show only the calls of any of the given kinds.
	*-n*, *--count* _count_
		Show at most this many calls.

*compare* _capture_ [*vs*] _capture_...
	Show runs side by side, how their machines and builds differed, and whether
	they differ from the first side beyond noise. Each capture is one side, unless
	*vs* separates groups of repeated runs.

	*--metric* *average*|*p99*|*stutters*|*kernel-time*
		Judge by this metric. The option can be repeated.
	*--fail-if-slower* _percent_
		Exit with 3 if a side is worse than the first by more than _percent_ and
		beyond noise, or if it crashes, hangs or has failed launches. Without
		*--metric*, new hitches and far more CPU or wall time also fail. Exit with
		1 if a run was not recorded completely or has too little data.
	*--warmup* _seconds_
		Skip this time after each run's first frame or launch.
	*--from* _seconds_, *--to* _seconds_, *--html* _file_, *--with-names*
		As for *report*.

*history* [_name_]
	List a program's runs, with each change of driver, Linux kernel or build.
	Without _name_, list the last run of each program. Programs that share a name
	are told apart by Steam app id, Flatpak id or path, and _name_ can be any of
	those.

	*--forget*
		Delete the runs whose captures are gone.

*export* _capture_
	Convert a capture for another tool.

	*--format* _format_
		Required. *frames* and *kernels* are CSV with a row for each frame or
		launch. *minutes* is CSV of the totals that replace the oldest detail of a
		long capture. *mangohud* and *presentmon* are those tools' logs, *folded* is
		stacks for a flame graph, *folded-wall* is those with waits, *chrome* is a
		trace for Perfetto, and *html* is the report.
	*-o*, *--output* _file_
		Write to _file_ instead of standard output.
	*--from* _seconds_, *--to* _seconds_, *--with-names*
		As for *report*.

*kernel* _file_|_capture_ [_kernel_]
	Compile OpenCL C without a GPU, and show each kernel's registers, memory,
	occupancy and instructions. The source is a file, or the captured kernel with
	the name or number _kernel_.

	*--target* _gpu_,...
		Compile for AMD GPUs such as *gfx1030*, or NVIDIA GPUs such as *sm_86*. For
		a captured kernel, *cpu* prints the machine code that PoCL ran.
	*-D*, *--define* _name_[=_value_], *-I*, *--include* _directory_
		Define a macro, or search a directory for headers.
	*--build-option* _option_
		Pass an OpenCL build option. It must begin with *-cl-*.
	*--source*
		Print the source of a captured kernel.
	*--ir*, *--assembly*
		Also print the LLVM IR, or the assembly.

# MANAGING CAPTURES

*list*
	List your captures.

*import* _file_
	Add a capture, or a MangoHud or PresentMon log, to your captures.

*name* _capture_ _text_
	Name a capture. A named capture is not deleted to make room. An empty _text_
	removes the name.

*pin* _capture_...
	Keep captures from being deleted to make room.

*unpin* _capture_...
	Allow that again.

*rm* _capture_...
	Delete captures. Their runs stay in the history. Nothing is deleted if an
	argument matches no capture or several, if a capture is pinned or still being
	recorded, or if the history cannot keep its run.

	*--force*
		Delete the capture that *report* would choose, even if it is pinned or its
		run is then lost.

# CONTROLLING THE DAEMON

*status*
	Show the daemon's state, and where your captures and log are.

*ps*
	List your programs that have a graphics or compute driver loaded.

*top*
	Show that list once a second, with a sparkline of frame times. *q* quits.

	*-n*, *--count* _count_
		Print the list this many times, then exit.

*auto* [*on*|*off*]
	Turn auto-detect on or off for your programs, or show its state.

*ignore* [_name_]
	Add a program to auto-detect's ignore list, or show the list. _name_ is a shell
	pattern, a Steam app id or a Flatpak id.

*unignore* _name_
	Remove a program from the ignore list.

*metrics*
	Print the daemon's counters in Prometheus's text format.

*reload*
	Make the daemon read its configuration again. This needs root.

# TROUBLESHOOTING AND SETUP

*doctor* [_pid_|_name_]
	Test whether gfxmon works on this machine and on each of its CPUs. For a
	program, also test each step from finding it to seeing its frames. Exit with 1
	if a check fails.

	*--bundle* _file_
		Write the checks, the system report and your latest log entries to _file_,
		for a bug report. *-* is standard output.
	*--with-names*
		Keep private names in the bundle.

*log*
	Show your entries in the MonitorLog.

	*--pid* _pid_
		Show only the entries about this process.
	*-f*, *--follow*
		Keep printing new entries.

*explain* [_code_]
	Explain a reason code, or list them all.

	*--advice*
		List the advice that reports give, and the evidence that each needs.

*about*
	Describe the system, its GPUs and their drivers.

	*--with-names*
		Keep user names and home directories.

*reset*
	Remove your captures (pinned ones too), history and log, your *auto*, *ignore*
	and notification settings, and the state of private daemons. *reset* lists these
	and asks first.

	It exits with 1 if something stays: a capture that is being recorded or, if no
	daemon is running, your *auto* and *ignore* settings. It never touches files that
	you saved with *-o*, or your entries in root's log and in the journal.

	*--yes*
		Do not ask. This is required without a terminal.

*completion* *bash*|*zsh*|*fish*
	Print the tab completion script for a shell.

# NAMING A CAPTURE

_capture_ is the first of these that applies:

. a path with a slash, which is read without a daemon;
. an id from *list*;
. *last*;
. a capture file in the working directory;
. a name that you gave with *name*;
. a program's name or pid, which means its newest capture;
. a program's title in any letter case, likewise, unless several programs have it.

*last* is the capture that was recorded or imported most recently. Of the captures of
one *run*, it is the one with the most frames and launches. *last* fails if that
capture cannot be read, or if the latest recording was discarded or could not start.
It only warns if that recording began while the previous one was still going on.

# OUTPUT FILES

*-o*, *--html* and *--bundle* write to a new file, a pipe or a device. They replace an
existing file only if it is empty or of the same kind: a capture, an export in the same
format, a gfxmon page, or a bundle. They never write into a directory where gfxmon
keeps captures, or over a pinned capture.

If a program fails to start, or neither draws nor launches anything, *run* and *attach*
do not replace a good capture in the *-o* file. They fail instead.

# SHARING

Pages, exports, the bundle and the text of *about* are meant to be shared, so they
leave out:

- the names of other programs: launchers, programs that competed for the CPU and, in
  the bundle, every program but the one that was checked;
- user names and home directories, also in paths such as _/media/NAME_;
- the _value_ of each *-D*_name_=_value_;
- in the bundle, the host name.

*--with-names* keeps all of these. Even then, the bundle omits the paths of programs
that are ignored or ran while auto-detect was off. Captures themselves, and the text and
JSON of *report* and *compare*, always contain the names.

# EXIT STATUS

*0*
	Success.

*1*
	Failure. Standard error has a reason code and a fix.

*2*
	The command line is wrong.

*3*
	*compare --fail-if-slower* found a regression.

# ENVIRONMENT

*DBUS_SYSTEM_BUS_ADDRESS*
	The bus on which to look for the daemon.

*DEBUGINFOD_URLS*
	The servers for *symbolize --debuginfod*. *debuginfod-client-config*(7) has
	the other variables, and the cache.

*GFXMON_CLANG*, *ROCM_PATH*
	For *kernel*: the compiler, by default *clang-15*, and the directory that
	contains _amdgcn/bitcode_.

*INTEL_LIBITTNOTIFY64*, *OPENCL_LAYERS*
	The ITT collector and the OpenCL layer. *run* sets the first, except for a
	Flatpak, a snap or Steam, and adds to the second.

*XDG_DATA_DIRS*, *VK_IMPLICIT_LAYER_PATH*
	*run* adds the folder of its Vulkan layer, which measures GPU time, to the
	first, and to the second if that is set.

*GFXMON_NO_VULKAN_LAYER*
	If this is set, as with *run --env GFXMON_NO_VULKAN_LAYER=1*, the program
	does not load the Vulkan layer.

*GFXMON_SHIM_WAIT_MS*, *GFXMON_SHIM_BEACON*
	How long the collector and the OpenCL layer wait for the daemon's probe, and a
	file that must be locked for them to wait at all.

*NO_COLOR*
	If this is set and not empty, output has no colour.

*XDG_CONFIG_HOME*
	*reset* looks for the notification settings in its _gfxmon_ subdirectory. The
	default is _~/.config_.

*XDG_STATE_HOME*
	Private daemons keep their captures and log in its _gfxmon_ subdirectory. The
	default is _~/.local/state_.

# SEE ALSO

*gfxmond*(8), *gfxmon-agent*(1), *gfxmon-panel*(1)
