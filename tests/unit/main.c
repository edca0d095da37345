/*
 * main.c
 *	  Run the one suite of a unit test program.
 */
#include <stdlib.h>

#include "unit.h"

int
main(void)
{
	SRunner *runner;
	int nfailed;

	/* Check's four seconds would fail sound tests on a busy machine. */
	setenv("CK_DEFAULT_TIMEOUT", "300", 0);

	runner = srunner_create(test_suite());
	srunner_run_all(runner, CK_ENV);
	nfailed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return nfailed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
