package transport

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// log leaves out headers and bodies, which is where passwords and tokens travel.
func (t *Transport) log(req *http.Request, answer reply, err error, took time.Duration) {
	if t.options.Debug == nil {
		return
	}
	result := strconv.Itoa(answer.status)
	if err != nil {
		result = "(" + err.Error() + ")"
	}
	address := *req.URL
	address.Host = hostOf(req)
	t.options.Debug.Printf("%s %s %s %dms", req.Method, withoutSecrets(address.String()), result, took.Milliseconds())
}

// withoutSecrets drops a URL's user and password, and masks query values that may be credentials.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an address that cannot be read"
	}
	u.User = nil
	query := u.Query()
	for name := range query {
		lower := strings.ToLower(name)
		if strings.Contains(lower, "token") && lower != "pagetoken" || strings.Contains(lower, "secret") || strings.Contains(lower, "password") {
			query.Set(name, "MASKED")
			u.RawQuery = query.Encode()
		}
	}
	return u.String()
}
