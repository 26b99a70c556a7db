package cmd

import (
	"errors"
	"strconv"
	"strings"
)

// percentage is a flag's value from 0 to 100, with or without the sign.
type percentage float64

func (p *percentage) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if inRange := value >= 0 && value <= 100; err != nil || !inRange {
		return errors.New("it must be a percentage from 0 to 100")
	}
	*p = percentage(value)
	return nil
}

func (p *percentage) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) + "%" }

func (*percentage) Type() string { return "percent" }
