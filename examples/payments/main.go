// Command payments writes the made-up files of docs/fraud.md into the current folder.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
)

type payment struct {
	id, country, label string
	amount             float64
	hour, accountDays  int
}

// newPayment is fraud about one time in fifty: mostly when a large amount comes at night or from a new account.
func newPayment(random *rand.Rand, number int) payment {
	p := payment{
		id: fmt.Sprint("p", number), country: []string{"DE", "DE", "FR", "NL", "US"}[random.IntN(5)], label: "ok",
		amount: math.Exp(3.5 + 1.1*random.NormFloat64()), hour: random.IntN(24), accountDays: int(400 * random.ExpFloat64()),
	}
	risk := 0.002
	if p.amount > 120 && (p.hour < 6 || p.accountDays < 60) {
		risk = 0.4
	}
	if random.Float64() < risk {
		p.label = "fraud"
	}
	return p
}

func main() {
	const columns = "id,amount,hour,account_days,country"
	random, number := rand.New(rand.NewPCG(1, 1)), 0
	write := func(name, header string, rows int, label func(string) string) {
		lines := []string{header}
		for range rows {
			number++
			p := newPayment(random, number)
			lines = append(lines, fmt.Sprintf("%s,%.2f,%d,%d,%s%s", p.id, p.amount, p.hour, p.accountDays, p.country, label(p.label)))
		}
		if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			log.Fatal(err)
		}
	}
	write("history.csv", columns+",label", 8000, func(label string) string { return "," + label })
	write("today.csv", columns, 500, func(string) string { return "" })
	write("swapped.csv", columns+",label", 500, func(label string) string { return map[string]string{"ok": ",fraud", "fraud": ",ok"}[label] })
}
