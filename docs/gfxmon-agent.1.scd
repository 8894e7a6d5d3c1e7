gfxmon-agent(1)

# NAME

gfxmon-agent - gfxmon's tray icon and notifications

# SYNOPSIS

*gfxmon-agent*

# DESCRIPTION

*gfxmon-agent* shows which of your programs *gfxmond*(8) is recording, and notifies you
when a recording starts, fails or ends. For the first three runs after a change of
driver, Linux kernel or build, it also tells you if the program has become clearly slower.

Only one instance runs in a session; a second one exits at once. *gfxmon*(1) and
*gfxmon-panel*(1) must be installed in the same directory as *gfxmon-agent*.

# FILES

_$XDG_CONFIG_HOME/gfxmon/agent.conf_
	Which notifications are shown. The window's Settings page writes this file. It
	has the syntax of the daemon's configuration. If it has a mistake, all
	notifications are shown.

```
[Notifications]
Recording=yes
Failed=yes
Ended=yes
```

_$XDG_RUNTIME_DIR/gfxmon/_
	The icons, for the desktop's tray to read.

# SEE ALSO

*gfxmon-panel*(1), *gfxmon*(1)
