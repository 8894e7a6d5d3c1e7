gfxmond(8)

# NAME

gfxmond - find the programs that draw or compute, and record them

# SYNOPSIS

*gfxmond* [*--config* _file_] [*--state-dir* _directory_] [*--log-dir* _directory_]
\[*--only-tree* _pid_] [*--debug*]

# DESCRIPTION

gfxmond runs as root, in the foreground. It takes the name org.gfxmon.Monitor1 on
the system bus once it is ready to detect. On SIGTERM or SIGINT, or when the bus
goes away, it finishes all captures, removes its probes and ends. On SIGHUP it
reads its configuration again. *gfxmon-inspect*, *gfxmon-record*,
*gfxmon-unwind*, *gfxmon-gpu*, *gfxmon-machine*, *gfxmon-x11* and *gfxmon-digest*
must lie in
its directory. The last reads captures, as their user and with a nice value of
10, to count their stutters and to put finished runs into that user's history.

If it starts with a nice value of 0 it takes -10, to place probes before a first
frame. The threads that answer a late frame take real-time priority 2
where they may. Its helpers have neither.

# OPTIONS

*--config* _file_
	Instead of _/etc/gfxmon/gfxmond.conf_, which may be missing.

*--state-dir* _directory_
	For captures, instead of _/var/lib/gfxmon_. Users must be able to reach it.

*--log-dir* _directory_
	For the MonitorLog, instead of _/var/log/gfxmon_.

*--only-tree* _pid_
	Leave alone every process but _pid_ and its descendants.

*--debug*
	Write the debug log, whatever the configuration says. See DEBUGGING.

*--private* _uid_:_gid_
	Serve only this user, without a bus and without auto-detect. Go into the
	background when ready, and end with the last client and capture. This is how
	*gfxmon*(1) starts a private daemon.

*--check*[=_pid_]
	Print as JSON what would stop an attach, and end. *gfxmon doctor* uses this.

*--introspect*
	Print the introspection XML of the bus interface, and exit.

# CONFIGURATION

An INI file in UTF-8, of at most 64 KiB and 199 bytes a line. Letter case does not
matter, and # and ; begin comments. Sizes are whole numbers with K, M, G or T, in
powers of 1024. A mistake is reported with its line; on a reload, the old
configuration then stays. These are the defaults:

```
[Detect]
# For users who have not chosen with `gfxmon auto`.
Auto=yes
# Names to ignore besides the built-in ones, and names to watch after all: shell
# patterns with commas between them, and quotes around any that has a space.
# Both keys can be repeated. A user's own list counts first.
Ignore=
Watch=

[Probes]
# Probe libraries on FUSE and network file systems. While such a file is slow
# to read, every fork on the machine waits.
AllowRemoteFiles=no

[Captures]
# At this size a user's oldest captures are deleted, unless pinned or named.
# If that would make no room, none is, and recording stops within a megabyte or
# a second. So it does once eight running captures have their full default size.
MaxSizePerUser=4G
# At this size a capture's oldest detail is folded into totals per minute, and
# the file grows no more. Keep it well below MaxSizePerUser. A new value applies
# to the captures that begin after it.
MaxSizePerCapture=512M
# Older ones are deleted when the user's next capture begins. Days, or never.
MaxAge=90d

[Log]
# A log file is rotated at this size.
MaxSize=1M
# Also log each decision and each change of state: see DEBUGGING.
Debug=no

[Metrics]
# A file for node-exporter's textfile collector, with the sums of all users. The
# path is absolute and ends in .prom, and its directory must exist.
TextFile=
# The values of the label `program`: patterns as for Ignore, of which the last
# that fits counts. All other programs have the label "other".
Programs=
```

# DEBUGGING

With *--debug*, or with Debug=yes and a reload, the MonitorLog gets two more kinds of
entry, of the level *debug*:

*DECISION_MADE*
	Auto-detect has noticed a process or passed over it, or the policy has
	allowed or forbidden a watch.

*STATE_CHANGED*
	A watch, its probes or its capture went from one state to another.

*gfxmon log --pid* _pid_ shows them. They follow the rules of all other entries: only
root and the user whom they concern can read them, only that user's own log names a
program that auto-detect leaves alone, and they count towards MaxSize. They may use
only half of a user's burst of entries, so that they never crowd out others; those past
that are counted in a LOG_FLOOD entry. They are not sent on the bus.

# SEE ALSO

*gfxmon*(1)
