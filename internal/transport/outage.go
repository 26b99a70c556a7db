package transport

import (
	"errors"
	"sync"
)

// giveUpAfter is how many requests in a row must go unanswered, retries and all, before a host counts as down.
const giveUpAfter = 8

// outages keeps a run of thousands of requests from waiting out each one against a host that has died.
type outages struct {
	mu    sync.Mutex
	hosts map[string]outage
}

type outage struct {
	unanswered int
	last       *Error
}

func (o *outages) check(host string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if down := o.hosts[host]; down.unanswered >= giveUpAfter {
		return down.last
	}
	return nil
}

func (o *outages) note(host string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if e, ok := errors.AsType[*Error](err); ok && e.kind != final {
		if o.hosts == nil {
			o.hosts = map[string]outage{}
		}
		o.hosts[host] = outage{o.hosts[host].unanswered + 1, e}
	} else if err == nil {
		delete(o.hosts, host)
	}
}
