package work

import "sync"

// Memo computes each key's result once, failures included, however many workers ask. The zero value is ready.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

// Get is the key's result, from compute if no one has asked before.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	result, ok := m.results[key]
	if !ok {
		if m.results == nil {
			m.results = map[K]func() (V, error){}
		}
		result = sync.OnceValues(compute)
		m.results[key] = result
	}
	m.mu.Unlock()
	return result()
}
