//go:build linux

// The hook in net, by way of whose variables the package listens and connects.

package net

import agent "internal/sysinfo"

func init() { agent.WatchSockets(&listenFunc, &connectFunc) }
