package transport

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// failure is why a try did not settle its request.
type failure int

const (
	final failure = iota // an answer, or an error that another try would only repeat
	overQuota
	busy
	serverError
	broken
	timedOut
	refused
)

const (
	// patience bounds all the tries of a request. Quotas are counted by the minute, so it is well over one.
	patience = 150 * time.Second
	// longestPause is in units of the first pause.
	longestPause = 50
)

// spent reports whether a request has met this failure often enough. A quota or a busy resource is waited out.
func (f failure) spent(times int) bool {
	switch f {
	case overQuota, busy:
		return false
	case serverError, broken:
		return times >= 7
	case refused:
		return times >= 5
	case timedOut:
		return times >= 3
	default:
		return true
	}
}

func (t *Transport) classify(answer reply, err error) failure {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.kind
	}
	switch {
	case answer.status == http.StatusTooManyRequests:
		return overQuota
	case answer.status >= http.StatusInternalServerError && answer.status != http.StatusNotImplemented:
		return serverError
	case answer.status >= http.StatusBadRequest && t.options.Busy != nil && t.options.Busy(answer.status, answer.body):
		return busy
	}
	return final
}

// retry gives the last try's result, whether or not it is a good one.
func (t *Transport) retry(req *http.Request, body []byte) (reply, error) {
	rules := rulesOf(req.Context())
	if down := t.outages.check(hostOf(req)); down != nil && !rules.insists() {
		if down.kind != serverError {
			return reply{}, down
		}
		// The host does answer, and may be failing for one zone only, so each request still gets a try.
		rules.once = true
	}
	pace := t.writes
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		pace = t.reads
	}
	pauses := &pauses{BackOff: &backoff.ExponentialBackOff{
		InitialInterval: t.options.RetryDelay, MaxInterval: longestPause * t.options.RetryDelay, Multiplier: 2, RandomizationFactor: 0.3,
	}}
	var answer reply
	var err error
	tries, met := 0, map[failure]int{}
	again := errors.New("worth another try")
	_, stopped := backoff.Retry(rules.waiting, func() (struct{}, error) {
		if err := pace.wait(rules.waiting); err != nil {
			return struct{}{}, err
		}
		answer, err = t.try(req, body)
		kind := t.classify(answer, err)
		tries, met[kind] = tries+1, met[kind]+1
		rules.attempts.note(kind, answer.status)
		pace.adjust(kind == overQuota)
		if kind.spent(met[kind]) || rules.once {
			return struct{}{}, nil
		}
		if kind == overQuota && t.options.OnQuota != nil {
			t.options.OnQuota(hostOf(req))
		}
		pauses.atLeast = retryAfter(answer.header)
		return struct{}{}, again
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	// An interrupted write keeps its last answer, which says whether it may have landed.
	if stopped != nil && !errors.Is(stopped, again) && (tries == 0 || rules.attempts == nil) {
		return reply{}, rules.waiting.Err()
	}
	t.outages.note(hostOf(req), answer.status, err)
	return answer, err
}

// pauses double, and are never shorter than the server asked for.
type pauses struct {
	backoff.BackOff
	atLeast time.Duration
}

func (p *pauses) NextBackOff() time.Duration { return max(p.BackOff.NextBackOff(), p.atLeast) }

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}
