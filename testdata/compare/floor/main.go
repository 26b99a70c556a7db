// Floor is the least that any tool must do to converge groups: log in, list the groups, list each one's
// members and make the needed writes, 8 requests at a time. It checks nothing and retries nothing.
//
//	floor AUTH_URL PASSWORD MEMBERS.json
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tagroll/tagroll/internal/work"
)

const workers = 8

type client struct {
	http       *http.Client
	url, token string
}

type named struct{ ID, Name string }

type reply struct{ Groups, Users []named }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func decode[T any](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func (c *client) call(method, path, body string) (reply, http.Header) {
	req := must(http.NewRequestWithContext(context.Background(), method, c.url+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		req.Header.Set("X-Auth-Token", c.token)
	}
	resp := must(c.http.Do(req)) //nolint:bodyclose // It is closed below; the linter cannot see through must.
	data := must(io.ReadAll(resp.Body))
	if err := resp.Body.Close(); err != nil || resp.StatusCode >= http.StatusMultipleChoices {
		log.Fatalf("%s %s: %s %v", method, path, resp.Status, err)
	}
	return must(decode[reply](data)), resp.Header
}

func main() {
	c := &client{http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}}, url: os.Args[1]}
	wanted := must(decode[map[string][]string](must(os.ReadFile(os.Args[3]))))
	_, header := c.call(http.MethodPost, "/auth/tokens", fmt.Sprintf(`{"auth": {
		"identity": {"methods": ["password"], "password": {"user": {"name": "admin", "domain": {"id": "default"}, "password": %q}}},
		"scope": {"project": {"name": "admin", "domain": {"id": "default"}}}}}`, os.Args[2]))
	c.token = header.Get("X-Subject-Token")

	all, _ := c.call(http.MethodGet, "/groups?domain_id=default", "")
	groups := slices.DeleteFunc(all.Groups, func(g named) bool { return wanted[g.Name] == nil })
	members, pool := make([]reply, len(groups)), work.Pool{Limit: workers}
	work.Each(pool, "", groups, func(i int, g named) { members[i], _ = c.call(http.MethodGet, "/groups/"+g.ID+"/users", "") })

	ids := map[string]string{}
	for _, list := range members {
		for _, user := range list.Users {
			ids[user.Name] = user.ID
		}
	}
	var writes [][2]string
	for i, g := range groups {
		for _, name := range wanted[g.Name] {
			if !slices.Contains(members[i].Users, named{ids[name], name}) {
				writes = append(writes, [2]string{http.MethodPut, "/groups/" + g.ID + "/users/" + ids[name]})
			}
		}
		for _, user := range members[i].Users {
			if !slices.Contains(wanted[g.Name], user.Name) {
				writes = append(writes, [2]string{http.MethodDelete, "/groups/" + g.ID + "/users/" + user.ID})
			}
		}
	}
	work.Each(pool, "", writes, func(_ int, w [2]string) { c.call(w[0], w[1], "") })
}
