package cmd

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/internal/setting"
)

func (a *app) health() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Check that the worker on this machine is ready",
		Long: `Asks /readyz of the worker at http.listen, and fails with the reason if it is not
ready. It is the health check for an image that has no shell or curl.`,
		Example: "  hinge health --set http.listen=:8642",
		Args:    takes(),
		RunE: a.action(func(*cobra.Command, []string) error {
			host, port, _ := net.SplitHostPort(a.config.HTTP.Listen)
			if port == "" || port == "0" {
				return setting.Errorf("http.listen", "must give the port of the worker to check")
			}
			if host == "" || net.ParseIP(host).IsUnspecified() {
				host = "127.0.0.1"
			}
			return probe("http://" + net.JoinHostPort(host, port) + "/readyz")
		}),
	}
}

func probe(url string) error {
	direct := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{}} // through no proxy
	response, err := direct.Get(url)
	if err != nil {
		return fmt.Errorf("no worker answers: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // any part of it helps
		return fmt.Errorf("the worker is not ready: %s", strings.TrimSpace(string(reason)))
	}
	_, err = fmt.Println("ready")
	return err
}
