package cmd

import (
	"time"

	"github.com/hinge/hinge/internal/setting"
)

// durationFlag reads a flag as the config reads a duration. pflag's own knows no days.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	duration, err := setting.ParseDuration(text)
	*d = durationFlag(duration)
	return err
}

func (d *durationFlag) String() string { return time.Duration(*d).String() }

func (*durationFlag) Type() string { return "duration" }
