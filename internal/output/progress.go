package output

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/schollz/progressbar/v3"
)

const (
	quietStart   = time.Second
	barInterval  = 100 * time.Millisecond
	lineInterval = 5 * time.Second
	// quotaMemory is how long after a refusal the run counts as waiting. Steps go on meanwhile, only slower.
	quotaMemory = 15 * time.Second
)

// Progress shows on stderr how far slow work has come. Activities that overlap share one count.
type Progress struct {
	stderr stream

	mu          sync.Mutex
	activities  []string
	done, total int
	quotaHost   string
	quotaAt     time.Time
	// timer is nil while the display is stopped.
	timer *time.Timer
	// drawn is the width of the bar that is on the screen.
	drawn int
}

// Expect announces n more steps, and starts the display if it is stopped.
func (p *Progress) Expect(activity string, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done >= p.total {
		p.activities, p.done, p.total = nil, 0, 0
	}
	p.total += n
	p.activities = append(slices.DeleteFunc(p.activities, func(a string) bool { return a == activity }), activity)
	p.start()
}

// Step counts one step as done.
func (p *Progress) Step() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
}

// OnQuota says that a request to the host is waiting for quota.
func (p *Progress) OnQuota(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.quotaHost, p.quotaAt = host, time.Now()
	p.start()
}

// Stop clears the display until more work is announced.
func (p *Progress) Stop() { p.stopFor(func() {}) }

// stopFor stops the display, and lets write have stderr to itself.
func (p *Progress) stopFor(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.timer, p.quotaHost = nil, ""
	p.draw("")
	write()
}

func (p *Progress) start() {
	if p.timer != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(quietStart, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		// A timer that fired as it was being stopped must not draw over a prompt.
		if p.timer == timer {
			timer.Reset(p.show())
		}
	})
	p.timer = timer
}

// show returns how long to wait before the next time.
func (p *Progress) show() time.Duration {
	var quota string
	if p.quotaHost != "" && time.Since(p.quotaAt) < quotaMemory {
		quota = "waiting for quota at " + p.quotaHost
	}
	working := p.done < p.total
	// Steps do not say whose they are, so the latest activities stand for all.
	activity := strings.Join(p.activities[max(len(p.activities)-2, 0):], ", ")
	switch {
	case p.stderr.redraws && working:
		p.draw(p.bar() + " " + join("; ", quota, activity))
	case p.stderr.redraws:
		p.draw(quota)
	case working:
		fmt.Fprintln(p.stderr, printable(join("; ", fmt.Sprintf("%s: %d of %d", activity, p.done, p.total), quota)))
		return lineInterval
	case quota != "":
		fmt.Fprintln(p.stderr, printable(quota))
		return lineInterval
	}
	return barInterval
}

// bar is made anew for each frame, since the library's ends for good once it is full and ours can grow again.
func (p *Progress) bar() string {
	bar := progressbar.NewOptions(p.total,
		progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetWidth(20), progressbar.OptionSetTheme(progressbar.ThemeASCII),
		progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false))
	_ = bar.Set(p.done) // It fails only past the total.
	return strings.TrimSpace(bar.String())
}

// draw replaces the line. It keeps off the last column, where a terminal would move to the next line.
func (p *Progress) draw(text string) {
	if text == "" && p.drawn == 0 {
		return
	}
	text = twwidth.Truncate(printable(text), p.stderr.width-1)
	width := twwidth.Width(text)
	fmt.Fprint(p.stderr, "\r"+text+strings.Repeat(" ", max(p.drawn-width, 0))+"\r")
	p.drawn = width
}
