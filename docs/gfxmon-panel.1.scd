gfxmon-panel(1)

# NAME

gfxmon-panel - gfxmon's window

# SYNOPSIS

*gfxmon-panel* [*--page* _name_] [_capture_]

# DESCRIPTION

It shows the programs that draw, your captures, the MonitorLog, the settings and
the system report. If it is open already, that window comes to the front.

_name_ is *now*, *captures*, *log*, *settings*, *about*, *attach* or *launch*.
_capture_ is as for *gfxmon*(1), and is opened.

# SEE ALSO

*gfxmon-agent*(1), *gfxmon*(1)
