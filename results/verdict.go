package results

// Verdict counts the classes of a set's answers. Each ray has exactly one.
type Verdict struct {
	Exact       int `json:"exact"`        // agrees with the reference
	Tie         int `json:"tie"`          // another triangle at the same distance
	Edge        int `json:"edge"`         // differs at a triangle's edge
	IntervalEnd int `json:"interval_end"` // differs at tmin or tmax
	Invalid     int `json:"invalid"`      // an invalid ray, answered with a miss
	Wrong       int `json:"wrong"`

	// Tolerance is K, the error in units that a right answer may have.
	Tolerance float64 `json:"tolerance_units"`
	// Errors counts hits by their error: up to 1, 2, 4, 8, 16 and 32 units, and more.
	Errors     [7]int  `json:"error_histogram"`
	WorstError float64 `json:"worst_error_units"` // among right answers; 0 if none is over 1

	FirstWrong []WrongRay `json:"first_wrong,omitempty"`
	// Replay is a command that traces the first wrong rays again.
	Replay string `json:"replay,omitempty"`
}

// WrongRay is one wrong answer.
type WrongRay struct {
	Ray    int    `json:"ray"`
	Reason string `json:"reason"`
}

// Rays returns the number of rays judged.
func (v *Verdict) Rays() int {
	return v.Exact + v.Tie + v.Edge + v.IntervalEnd + v.Invalid + v.Wrong
}

// ManyExcused reports whether over 0.1% of the rays differ at edges or interval
// ends, which is more than rounding explains on ordinary rays.
func (v *Verdict) ManyExcused() bool { return (v.Edge+v.IntervalEnd)*1000 > v.Rays() }

// Renumber gives wrong rays their numbers in a full set, when the listed rays
// of it were judged. With no list it does nothing.
func (v *Verdict) Renumber(listed []int) {
	for i := 0; i < len(v.FirstWrong) && listed != nil; i++ {
		v.FirstWrong[i].Ray = listed[v.FirstWrong[i].Ray]
	}
}
