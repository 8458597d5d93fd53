package paimonfs.live;

import paimonfs.Arguments;

public final class RowHistoryCases {
    public static void run(Arguments arguments) throws Exception {}
}
