package backtest

// baselines are the two guesses that need no model.
type baselines struct {
	counts         map[string]int
	majority, last string
	runs           int // of one label

	numbers    moments // of a regression, which has no others
	lastNumber float64
}

func (b *baselines) add(label string) {
	if b.counts == nil {
		b.counts = map[string]int{}
	}
	if b.counts[label]++; label != b.last {
		b.runs++
	}
	if b.last = label; b.counts[label] > b.counts[b.majority] {
		b.majority = label
	}
}

// sorted says whether no label came back once another had followed it.
func (b *baselines) sorted() bool { return b.runs > 1 && b.runs == len(b.counts) }

// knownLabels has the baselines of all the labels that have arrived, and those of each key.
type knownLabels struct {
	baselines
	byKey map[string]*baselines
}

func (b *baselines) addNumber(label float64) {
	b.numbers.add(label)
	b.lastNumber = label
}

// addFor shows a label to the baselines of all rows, and to those of its key unless that is "".
func (k *knownLabels) addFor(key string, add func(*baselines)) {
	add(&k.baselines)
	if key == "" {
		return
	}
	if k.byKey == nil {
		k.byKey = map[string]*baselines{}
	}
	if k.byKey[key] == nil {
		k.byKey[key] = new(baselines)
	}
	add(k.byKey[key])
}

// of returns a key's baselines, or until it has a label those of all rows.
func (k *knownLabels) of(key string) baselines {
	if own := k.byKey[key]; own != nil {
		return *own
	}
	return k.baselines
}
