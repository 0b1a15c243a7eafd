package sessionid

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Pattern is a way of varying that lets the next id be worked out.
type Pattern string

// The patterns.
const (
	Counter Pattern = "counter"
	Clock   Pattern = "clock"
)

// stepsPerID allows for other clients' sessions between ours.
const stepsPerID = 16

func patternOf(ids []string, now time.Time) Pattern {
	if every(ids, func(id string) bool { return isTimeUUID(id, now) }) && constant(fields(ids)[4]) {
		return Clock
	}
	pattern := patternOfFields(fields(ids), now)
	for _, view := range binaryViews(ids) {
		pattern = cmp.Or(pattern, patternOfFields([][]string{view}, now))
	}
	return pattern
}

func patternOfFields(columns [][]string, now time.Time) Pattern {
	var pattern Pattern
	for _, column := range columns {
		switch {
		case constant(column):
		case isClock(column, now):
			pattern = Clock
		case isCounter(column):
			pattern = Counter
		default:
			return ""
		}
	}
	return pattern
}

// isCounter reports whether the values are a few equal steps apart, in some base.
func isCounter(values []string) bool {
	values = trimShared(values)
	return slices.ContainsFunc([]int{10, 16, 36}, func(base int) bool {
		var numbers []uint64
		for _, value := range values {
			n, err := strconv.ParseUint("0"+value, base, 64)
			if err != nil {
				return false
			}
			numbers = append(numbers, n)
		}
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
		// Any two numbers fit some stride, so a long one must fit more.
		step := uint64(1)
		if len(numbers) >= MinSample {
			step = 0
			for _, n := range numbers {
				step = gcd(step, n-numbers[0])
			}
		}
		return (numbers[len(numbers)-1]-numbers[0])/step <= uint64(stepsPerID*len(values))
	})
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// isClock reports whether each value is the present time, after any letters that all begin with.
func isClock(values []string, now time.Time) bool {
	return every(values, func(v string) bool { return isNow(v, now) }) ||
		every(values, func(v string) bool { return isNow(strings.TrimLeft(v, lower+upper), now) })
}

// isNow reports whether text is a Unix time within a day of now, in any usual unit and base.
func isNow(text string, now time.Time) bool {
	for _, base := range []int{10, 16, 36} {
		n, err := strconv.ParseInt(text, base, 64)
		for perSecond := int64(1); err == nil && perSecond <= 1e9; perSecond *= 1000 {
			if near(n/perSecond, now) {
				return true
			}
		}
	}
	return false
}

func near(unix int64, now time.Time) bool {
	const day = 24 * 60 * 60
	return unix > now.Unix()-day && unix < now.Unix()+day
}

// isTimeUUID reports whether id is a version 1 UUID made about now.
func isTimeUUID(id string, now time.Time) bool {
	const secondsBefore1970 = 12219292800
	parts := strings.Split(id, "-")
	isUUID := len(id) == 36 && len(parts) == 5 && !slices.Contains(parts, "") && within(id, digits+"abcdefABCDEF-")
	if !isUUID || parts[2][0] != '1' {
		return false
	}
	ticks, err := strconv.ParseInt(parts[2][1:]+parts[1]+parts[0], 16, 64)
	return err == nil && near(ticks/1e7-secondsBefore1970, now)
}
