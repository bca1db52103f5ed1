package sharding

// StopProbes freezes the health and the layouts of c, as in a paused process.
func (c *Cluster) StopProbes() {
	c.stopMonitors()
	c.monitors.Wait()
}
