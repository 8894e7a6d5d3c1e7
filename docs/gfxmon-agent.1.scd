gfxmon-agent(1)

# NAME

gfxmon-agent - gfxmon's tray icon and notifications

# SYNOPSIS

*gfxmon-agent*

# DESCRIPTION

It shows what *gfxmond*(8) records of your programs, and tells you when recording
begins, fails and ends. For the first three runs after a change of driver, kernel
or build, it also tells you if the program has got clearly slower.

A second one in the same session ends at once. *gfxmon*(1) and *gfxmon-panel*(1)
must lie in its directory.

# FILES

_$XDG_CONFIG_HOME/gfxmon/agent.conf_
	Which notifications are shown. The window's Settings write it, and it follows
	the rules of the daemon's configuration. With a mistake in it, all are shown.

```
[Notifications]
Recording=yes
Failed=yes
Ended=yes
```

_$XDG_RUNTIME_DIR/gfxmon/_
	The icons, for the panel to read.

# SEE ALSO

*gfxmon-panel*(1), *gfxmon*(1)
