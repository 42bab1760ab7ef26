package robustness

import "sync"

// memo works each value out once, for the questions that share it. It is safe for concurrent use.
type memo[K comparable, V any] struct{ byKey sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	once, _ := m.byKey.LoadOrStore(key, sync.OnceValue(compute))
	return once.(func() V)()
}
