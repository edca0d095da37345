/*
 * version.h
 *	  The release of the client and of the extension's library.
 */
#ifndef BULKFILL_VERSION_H
#define BULKFILL_VERSION_H

#define BULKFILL_VERSION "1.2.1"

#endif
