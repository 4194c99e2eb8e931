#pragma once

#include "primitives/core/shape.hpp"
#include "server/shared.hpp"

namespace mrirecon {

/// Serves one connection to its end, and returns a line for the log, which holds nothing of the patient's. With a
/// `refusal` it only tells the client that.
std::string serve_connection(Shared& shared, Socket socket, Index number, const std::optional<std::string>& refusal);

}  // namespace mrirecon
