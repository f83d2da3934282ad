package setting

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

const durationTerm = `(\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)`

var (
	durationTerms = regexp.MustCompile(durationTerm)
	wholeDuration = regexp.MustCompile(`^[-+]?(0|(` + durationTerm + `)+)$`)
)

// ParseDuration reads what time.ParseDuration does, and days of 24 hours too:
// 60d, 1d12h, 1.5d. It forgives spaces and letter case.
func ParseDuration(text string) (time.Duration, error) {
	tidy := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if !wholeDuration.MatchString(tidy) {
		return 0, fmt.Errorf("%q is not a duration; give it a unit of ms, s, m, h or d, such as 10s or 7d", text)
	}
	var sum time.Duration
	for _, term := range durationTerms.FindAllStringSubmatch(tidy, -1) {
		number, unit, factor := term[1], term[2], time.Duration(1)
		if unit == "d" {
			unit, factor = "h", 24
		}
		// The term is well formed, so it can only fail by overflowing.
		part, err := time.ParseDuration(number + unit)
		if err != nil || part > (math.MaxInt64-sum)/factor {
			return 0, fmt.Errorf("%q is too long; a duration can be up to 106751d, about 292 years", text)
		}
		sum += part * factor
	}
	if tidy[0] == '-' {
		return -sum, nil
	}
	return sum, nil
}
