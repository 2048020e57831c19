// The pages of a dedicated server other than the game.

import { takeFromAddress } from "../net/identity";
import { mountAdmin } from "./admin";
import { mountLobby } from "./lobby";

takeFromAddress();
if (location.pathname.endsWith("/admin")) mountAdmin();
else mountLobby();
