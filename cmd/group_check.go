package cmd

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tagroll/tagroll/internal/output"
	"github.com/tagroll/tagroll/internal/spec"
)

// membershipRow's JSON is part of the public contract.
type membershipRow struct {
	Target spec.Ref `json:"target"`
	Item   spec.Ref `json:"item"`
	Member bool     `json:"member"`
}

func (a *app) groupCheckCommand() *cobra.Command {
	var users userFlags
	c := &cobra.Command{
		Use:   "check GROUP USER",
		Short: "Tell whether a user is in a group",
		Long: `Tell whether a user is in a group, by a federated login too.

It exits 0 for a member, 2 for someone who is not, and 1 if it cannot tell or either does not exist.`,
		Example: `  tagroll group check platform alice`,
		Args:    namesArgs(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			found, member, problems := a.keystone(a.settings.cloud()).Check(c.Context(), a.groupArgument(args[0]), users.user(a.settings.userDomain, args[1]))
			var rows []membershipRow
			if !problems.Failed() && c.Context().Err() == nil {
				rows = []membershipRow{{Target: found.Group, Item: found.User, Member: member}}
			}
			return a.finish(ending{problems: problems, differs: !member}, output.Rows(a.printer, membershipColumns(), rows, problems))
		},
	}
	users.declare(c)
	return c
}

func membershipColumns() []output.Column[membershipRow] {
	return []output.Column[membershipRow]{
		{Header: "GROUP", Cell: func(row membershipRow) string { return row.Target.Name }},
		{Header: "USER", Cell: func(row membershipRow) string { return row.Item.Name }},
		{Header: "MEMBER", Cell: func(row membershipRow) string { return strconv.FormatBool(row.Member) }},
	}
}
