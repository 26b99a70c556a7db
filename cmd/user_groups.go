package cmd

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagroll/tagroll/internal/output"
)

type userGroupsOptions struct {
	users  userFlags
	access bool
}

func (a *app) userGroupsCommand() *cobra.Command {
	var o userGroupsOptions
	c := &cobra.Command{
		Use:   "groups USER",
		Short: "List the groups that a user is in",
		Long:  "List the groups that a user is in, in every domain. A membership that comes from a federated login shows when it expires.",
		Example: `  tagroll user groups alice
  tagroll user groups mallory --access`,
		Args: namesArgs(1, 1),
		RunE: func(c *cobra.Command, args []string) error { return a.userGroups(c, args[0], o) },
	}
	o.users.declare(c)
	c.Flags().BoolVar(&o.access, "access", false, "add the roles that each group grants, and a row for the user's direct roles")
	return c
}

func (a *app) userGroups(c *cobra.Command, name string, o userGroupsOptions) error {
	user, memberships, problems := a.keystone(a.settings.cloud()).Memberships(c.Context(), a.userArgument(o.users, name))
	var rows []memberRow
	for _, m := range memberships {
		rows = append(rows, memberRow{Target: m.Group, Item: m.User, Expires: m.Expires})
	}
	columns := []output.Column[memberRow]{
		{Header: "GROUP", Cell: func(row memberRow) string { return cmp.Or(row.Target.Name, "(direct)") }},
		{Header: "ID", Cell: func(row memberRow) string { return row.Target.ID }},
		{Header: "DOMAIN", Cell: func(row memberRow) string { return row.Target.Domain }},
		{Header: "EXPIRES", Cell: func(row memberRow) string { return row.Expires }},
	}
	if o.access && user.ID != "" {
		rows = append(rows, memberRow{Item: user})
		columns, problems = append(columns, accessColumn()), append(problems, a.addAccess(c, rows)...)
		rows = slices.DeleteFunc(rows, func(row memberRow) bool { return row.Target.ID == "" && row.Access != nil && len(row.Access) == 0 })
	}
	return printRows(a, columns, rows, problems)
}
