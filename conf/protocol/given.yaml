# Use the data's own training and test parts: from test_data=, protocol.column= or an array file.
target: runner.protocols.recorded.Given
description: each file's own training and test parts
