package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressBar shows the count and rate of processed orders on standard error. It ignores write errors, because
// a command must not fail when its progress cannot be displayed.
type progressBar struct{ bar *progressbar.ProgressBar }

func startProgressBar(label string) progressBar {
	const unknownTotal = -1
	return progressBar{progressbar.NewOptions(unknownTotal,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(500*time.Millisecond),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("orders"),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)}
}

func (p progressBar) addOrders(orderCount int) { _ = p.bar.Add(orderCount) }

// clearLine removes the bar until its next update, so that a line can be printed.
func (p progressBar) clearLine() { _ = p.bar.Clear() }

func (p progressBar) stop() { _ = p.bar.Finish() }
