// Package table shows results in a terminal.
package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Plain returns text that came from a file or a driver in a form that cannot
// steer a terminal or start a new line.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// page gathers output, so that it is written with one call.
type page struct{ strings.Builder }

func (p *page) line(parts ...string) { p.WriteString(Plain(strings.Join(parts, "")) + "\n") }

// table adds rows under a header. align has an l or an r for each column.
func (p *page) table(align string, header []string, rows [][]string) error {
	alignment := tw.CellAlignment{}
	for _, side := range align {
		alignment.PerColumn = append(alignment.PerColumn, map[rune]tw.Align{'l': tw.AlignLeft, 'r': tw.AlignRight}[side])
	}
	t := tablewriter.NewTable(p, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignmentConfig(alignment),
		tablewriter.WithRowAlignmentConfig(alignment), tablewriter.WithRowAutoWrap(tw.WrapNone))
	t.Header(header)
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
		}
	}
	return cmp.Or(t.Bulk(rows), t.Render())
}

func (p *page) send(w io.Writer, err error) error {
	if err == nil {
		_, err = io.WriteString(w, p.String())
	}
	return err
}

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// figure returns a positive number with three significant digits.
func figure(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return figure(d.Seconds()*1e3) + " ms"
	}
	return figure(d.Seconds()) + " s"
}

func megabytes(n int64) string { return figure(float64(n)/1e6) + " MB" }

func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }
