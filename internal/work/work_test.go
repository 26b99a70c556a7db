package work_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tagroll/tagroll/internal/work"
)

func TestEachRunsEveryJobWithinTheLimit(t *testing.T) {
	for limit, want := range map[int]int32{0: 1, 1: 1, 3: 3, 9: 5} {
		synctest.Test(t, func(t *testing.T) {
			jobs := []string{"a", "b", "c", "d", "e"}
			results, release, finished := make([]string, len(jobs)), make(chan struct{}), make(chan struct{})
			var started atomic.Int32
			go func() {
				defer close(finished)
				work.Each(work.Pool{Limit: limit}, "", jobs, func(i int, job string) {
					started.Add(1)
					<-release
					results[i] = job
				})
			}()
			synctest.Wait()
			assert.Equal(t, want, started.Load())
			close(release)
			<-finished
			assert.Equal(t, jobs, results)
		})
	}
}

type tally struct {
	expected map[string]int
	steps    atomic.Int32
}

func (t *tally) Expect(activity string, n int) { t.expected[activity] = n }
func (t *tally) Step()                         { t.steps.Add(1) }

func TestEachReportsProgress(t *testing.T) {
	progress := &tally{expected: map[string]int{}}
	pool := work.Pool{Limit: 4, Progress: progress}
	work.Each(pool, "reading", make([]int, 7), func(int, int) {})
	work.Each(pool, "nothing", nil, func(int, int) {})
	assert.Equal(t, map[string]int{"reading": 7}, progress.expected)
	assert.EqualValues(t, 7, progress.steps.Load())
}

func explode(int, int) { panic("boom") }

func panicOf(t *testing.T, run func()) (p *work.Panic) {
	t.Helper()
	defer func() {
		var ok bool
		p, ok = recover().(*work.Panic)
		require.True(t, ok, "want a *work.Panic")
	}()
	run()
	return nil
}

func TestAPanicReachesTheCallerWithItsFirstStack(t *testing.T) {
	p := panicOf(t, func() {
		work.Each(work.Pool{}, "", []int{0}, func(int, int) { work.Each(work.Pool{}, "", []int{0}, explode) })
	})
	assert.Equal(t, "boom", p.Cause)
	assert.Contains(t, string(p.Stack), "explode")
}

func TestAPanicStopsNewJobsAndWaitsForThoseUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finished := make([]bool, 4)
		panicOf(t, func() {
			work.Each(work.Pool{Limit: 2}, "", []time.Duration{time.Minute, time.Second, 0, 0}, func(i int, takes time.Duration) {
				time.Sleep(takes)
				if i == 1 {
					panic("boom")
				}
				finished[i] = true
			})
		})
		assert.Equal(t, []bool{true, false, false, false}, finished)
	})
}

func TestMemoComputesEachKeyOnce(t *testing.T) {
	const askers = 10
	var memo work.Memo[int, int]
	var computed atomic.Int32
	var arriving sync.WaitGroup
	arriving.Add(askers)
	failures := []error{nil, errors.New("failed")}
	work.Each(work.Pool{Limit: askers}, "", make([]int, askers), func(i, _ int) {
		key := i % 2
		arriving.Done()
		value, err := memo.Get(key, func() (int, error) {
			computed.Add(1)
			arriving.Wait()
			return key + 10, failures[key]
		})
		assert.Equal(t, key+10, value)
		assert.Equal(t, failures[key], err)
	})
	assert.EqualValues(t, 2, computed.Load())
}

func TestMemoLetsOneKeyAskForAnother(t *testing.T) {
	var memo work.Memo[string, int]
	value, err := memo.Get("outer", func() (int, error) { return memo.Get("inner", func() (int, error) { return 7, nil }) })
	require.NoError(t, err)
	assert.Equal(t, 7, value)
}

func TestAPanicInAMemoReachesEveryoneWhoAsks(t *testing.T) {
	var memo work.Memo[string, int]
	assert.PanicsWithValue(t, "boom", func() { _, _ = memo.Get("key", func() (int, error) { panic("boom") }) })
	assert.PanicsWithValue(t, "boom", func() { _, _ = memo.Get("key", func() (int, error) { return 0, nil }) })
}
