<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
 "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <interface name="org.gfxmon.Monitor1">
    <method name="Attach">
      <arg name="pid" type="u" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="capture" type="a{sv}" direction="out"/>
    </method>
    <method name="AttachByName">
      <arg name="name" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="capture" type="a{sv}" direction="out"/>
    </method>
    <method name="Detach">
      <arg name="pid" type="u" direction="in"/>
      <arg name="capture" type="a{sv}" direction="out"/>
    </method>
    <method name="DetachByName">
      <arg name="name" type="s" direction="in"/>
      <arg name="capture" type="a{sv}" direction="out"/>
    </method>
    <method name="BeginRun">
      <arg name="pid" type="u" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="run" type="s" direction="out"/>
    </method>
    <method name="EndRun"/>
    <method name="Mark">
      <arg name="text" type="s" direction="in"/>
      <arg name="captures" type="u" direction="out"/>
    </method>
    <method name="ListPrograms">
      <arg name="programs" type="aa{sv}" direction="out"/>
    </method>
    <method name="GetMetrics">
      <arg name="metrics" type="aa{sv}" direction="out"/>
    </method>
    <method name="ResolvePid">
      <arg name="pidfd" type="h" direction="in"/>
      <arg name="pid" type="u" direction="out"/>
    </method>
    <method name="Ignore">
      <arg name="pattern" type="s" direction="in"/>
    </method>
    <method name="Unignore">
      <arg name="pattern" type="s" direction="in"/>
    </method>
    <method name="ListRules">
      <arg name="rules" type="aa{sv}" direction="out"/>
    </method>
    <method name="Reload"/>
    <method name="Check">
      <arg name="checks" type="aa{sv}" direction="out"/>
    </method>
    <method name="Diagnose">
      <arg name="pid" type="u" direction="in"/>
      <arg name="checks" type="aa{sv}" direction="out"/>
    </method>
    <method name="DiagnoseByName">
      <arg name="name" type="s" direction="in"/>
      <arg name="checks" type="aa{sv}" direction="out"/>
    </method>
    <method name="Reset"/>
    <method name="Sync"/>
    <method name="Subscribe"/>
    <property name="AutoDetect" type="b" access="readwrite"/>
    <property name="Version" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="Pid" type="u" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="OnlyTree" type="u" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="CaptureDirectory" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="LogPath" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <signal name="CaptureStarted">
      <arg name="capture" type="a{sv}"/>
    </signal>
    <signal name="CaptureFinished">
      <arg name="capture" type="a{sv}"/>
    </signal>
    <signal name="LogEntry">
      <arg name="entry" type="a{sv}"/>
    </signal>
  </interface>
  <interface name="org.freedesktop.DBus.Properties">
    <method name="Get">
      <arg name="interface_name" type="s" direction="in"/>
      <arg name="property_name" type="s" direction="in"/>
      <arg name="value" type="v" direction="out"/>
    </method>
    <method name="GetAll">
      <arg name="interface_name" type="s" direction="in"/>
      <arg name="properties" type="a{sv}" direction="out"/>
    </method>
    <method name="Set">
      <arg name="interface_name" type="s" direction="in"/>
      <arg name="property_name" type="s" direction="in"/>
      <arg name="value" type="v" direction="in"/>
    </method>
    <signal name="PropertiesChanged">
      <arg name="interface_name" type="s"/>
      <arg name="changed_properties" type="a{sv}"/>
      <arg name="invalidated_properties" type="as"/>
    </signal>
  </interface>
  <interface name="org.freedesktop.DBus.Introspectable">
    <method name="Introspect">
      <arg name="xml_data" type="s" direction="out"/>
    </method>
  </interface>
  <interface name="org.freedesktop.DBus.Peer">
    <method name="Ping"/>
    <method name="GetMachineId">
      <arg name="machine_uuid" type="s" direction="out"/>
    </method>
  </interface>
</node>
