gfxmon-panel(1)

# NAME

gfxmon-panel - gfxmon's window

# SYNOPSIS

*gfxmon-panel* [*--page* _name_] [_capture_]

# DESCRIPTION

*gfxmon-panel* shows the programs that draw, your captures, the history of runs, the
MonitorLog, the settings and the system report. You can also compare, export, name and
pin captures in it. If the window is already open, it comes to the front.

*--page* opens the page *now*, *captures*, *history*, *log*, *settings*, *about*,
*attach* or *launch*. _capture_ opens a capture, which you name as for *gfxmon*(1).

# FILES

_$XDG_CONFIG_HOME/mimeapps.list_
	Exports open in the default applications for *text/csv* and *text/html*.

# SEE ALSO

*gfxmon-agent*(1), *gfxmon*(1)
