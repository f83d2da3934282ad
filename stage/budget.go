package stage

import "time"

// freeBytes may be written without any wait, so small state is never held back.
const freeBytes = 4 << 20

// budget paces writes of whole state, so that they follow the input and not the
// rows that are kept. Each write is a debt, which time and input pay off.
type budget struct {
	rate   float64 // bytes a second
	shares int     // it is one of so many, which split the rate, the input and the free bytes; 0 is 1
	debt   float64 // bytes, as of at
	at     time.Time
}

// earn pays off as many bytes as have come in.
func (b *budget) earn(bytes int) { b.debt -= float64(bytes) }

// spend takes note of a write. One that could not wait does not pile its debt on the last.
func (b *budget) spend(bytes int) {
	b.debt, b.at = min(b.owed(), freeBytes), time.Now()
	b.add(bytes)
}

// add counts more bytes towards the last write.
func (b *budget) add(bytes int) { b.debt += float64(bytes * max(b.shares, 1)) }

func (b *budget) owed() float64 { return max(b.debt-b.rate*time.Since(b.at).Seconds(), 0) }

// wait returns how long until the next write is affordable.
func (b *budget) wait() time.Duration {
	return time.Duration((b.owed() - freeBytes) / b.rate * float64(time.Second))
}
