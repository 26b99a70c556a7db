package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// Error is a request that got no usable reply.
type Error struct {
	// Host is the address that was tried.
	Host string
	// Reason is in plain words, such as "connection refused".
	Reason string
	// NoSuchHost says that the name is not in the DNS.
	NoSuchHost bool
	// Untrusted says that the server's certificate was not accepted.
	Untrusted bool

	kind  failure
	cause error
}

func (e *Error) Error() string { return "cannot reach " + e.Host + ": " + e.Reason }

func (e *Error) Unwrap() error { return e.cause }

func (t *Transport) explain(req *http.Request, err error) error {
	if errors.Is(req.Context().Err(), context.Canceled) {
		return context.Canceled
	}
	e := &Error{Host: req.URL.Host, Reason: "the connection broke before the reply was whole", kind: broken, cause: err}
	op, _ := errors.AsType[*net.OpError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case dns != nil && dns.IsNotFound:
		e.Reason, e.kind, e.NoSuchHost = "no such host", final, true
	case req.Context().Err() != nil:
		e.Reason, e.kind = fmt.Sprintf("no answer within %s (--timeout)", t.options.Timeout), timedOut
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect"):
		e.Reason, e.kind = innermost(err).Error(), refused
	case is[*tls.CertificateVerificationError](err):
		e.Reason, e.kind, e.Untrusted = err.Error(), final, true
	case is[tls.RecordHeaderError](err) || op != nil && op.Op == "remote error":
		e.Reason, e.kind = err.Error(), final
	case is[*http.MaxBytesError](err):
		e.Reason, e.kind = fmt.Sprintf("the reply is larger than %d MB", maxReplyBytes>>20), final
	}
	return e
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
