package machine

func osVersion() string { return read("/proc/sys/kernel/osrelease") }
