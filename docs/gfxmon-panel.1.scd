gfxmon-panel(1)

# NAME

gfxmon-panel - gfxmon's window

# SYNOPSIS

*gfxmon-panel* [*--page* _name_] [_capture_]

# DESCRIPTION

It shows the programs that draw, your captures, the history of runs, the
MonitorLog, the settings and the system report. It compares, exports, names and
pins captures. If it is open already, that window comes to the front.

_name_ is *now*, *captures*, *history*, *log*, *settings*, *about*, *attach* or
*launch*. _capture_ is as for *gfxmon*(1), and is opened.

# FILES

_$XDG_CONFIG_HOME/mimeapps.list_
	The default applications for *text/csv* and *text/html* are those in which
	exports are opened.

# SEE ALSO

*gfxmon-agent*(1), *gfxmon*(1)
