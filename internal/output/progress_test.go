package output

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tagroll/tagroll/internal/work"
)

// after lets the bubble's clock run on, and takes what has come on stderr.
func (c *capture) after(d time.Duration) string {
	time.Sleep(d)
	synctest.Wait()
	c.progress.mu.Lock()
	defer c.progress.mu.Unlock()
	defer c.err.Reset()
	return c.err.String()
}

// screen is what a terminal shows of a line that carriage returns have overwritten.
func screen(text string) string {
	var line string
	for part := range strings.SplitSeq(text, "\r") {
		line = part + line[min(len(part), len(line)):]
	}
	return strings.TrimRight(line, " ")
}

func TestPlainProgress(t *testing.T) {
	for _, c := range []*capture{piped(Options{}), onTerminal(80, map[string]string{"TERM": "dumb"})} {
		synctest.Test(t, func(t *testing.T) {
			p := c.Progress()
			defer p.Stop()
			p.Expect("reading groups", 2)
			p.Step()
			assert.Empty(t, c.after(quietStart-time.Millisecond))
			assert.Equal(t, "reading groups: 1 of 2\n", c.after(time.Millisecond))

			p.Expect("reading tags", 3)
			p.OnQuota("example.com")
			assert.Equal(t, "reading groups, reading tags: 1 of 5; waiting for quota at example.com\n", c.after(lineInterval))
			c.after(quotaMemory)
			assert.NotContains(t, c.after(lineInterval), "quota")

			for range 4 {
				p.Step()
			}
			assert.Empty(t, c.after(time.Minute))
			p.Expect("writing", 1)
			assert.Equal(t, "writing: 0 of 1\n", c.after(barInterval))
			assert.Empty(t, c.out.String())
		})
	}
}

func TestAQuotaWaitShowsWithoutSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := piped(Options{})
		defer c.Progress().Stop()
		c.Progress().OnQuota("example.com")
		assert.Equal(t, "waiting for quota at example.com\n", c.after(quietStart))
	})
}

func TestOtherOutputClearsTheBar(t *testing.T) {
	for name, output := range map[string]func(c *capture){
		"Stop":     func(c *capture) { c.Progress().Stop() },
		"Notef":    func(c *capture) { c.Notef("x") },
		"Problems": func(c *capture) { c.Problems(sample(typo()).Problems) },
		"Preview":  func(c *capture) { c.Preview(sample()) },
		"Document": func(c *capture) { require.NoError(t, c.Document(sample())) },
		"Rows":     func(c *capture) { require.NoError(t, Rows(c.Printer, personColumns(), nil, nil)) },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := onTerminal(50, noColour())
			defer c.Progress().Stop()
			c.Progress().Expect("reading a great many groups", 10)
			bar := c.after(quietStart)
			assert.Contains(t, screen(bar), "(0/10) reading")
			assert.Less(t, len(screen(bar)), 50)

			output(c)
			all := bar + c.after(0)
			assert.Empty(t, screen(all[:strings.LastIndex(all, "\r")]), name)
			assert.Empty(t, c.after(time.Minute), name)

			c.Progress().Expect("writing", 1)
			assert.Empty(t, c.after(quietStart-time.Millisecond), name)
			assert.NotEmpty(t, c.after(time.Millisecond), name)
		})
	}
}

func TestProgressOfTwoCloudsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := onTerminal(80, nil)
		defer c.Progress().Stop()
		var clouds sync.WaitGroup
		for _, activity := range []string{"reading groups", "reading tags"} {
			clouds.Go(func() {
				work.Each(work.Pool{Limit: 10, Progress: c.Progress()}, activity, make([]int, 50), func(int, int) { time.Sleep(time.Second) })
			})
		}
		shown := c.after(2500 * time.Millisecond)
		assert.Contains(t, screen(shown), "(40/100)")
		clouds.Wait()
		assert.Empty(t, screen(shown+c.after(barInterval)))
	})
}
