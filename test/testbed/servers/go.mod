// This file only keeps the servers out of rampart's own module.
module servers

go 1.26
